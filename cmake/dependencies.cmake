# The core's libraries. Each is looked for on this machine, and fetched and built if it is not there.
include(FetchContent)

# linkfit_dependency(PACKAGE TARGET REPOSITORY TAG [OPTION=VALUE...])
function(linkfit_dependency package target repository tag)
  find_package(${package} CONFIG QUIET GLOBAL)
  if(TARGET ${target})
    return()
  endif()
  message(NOTICE "linkfit: ${package} is not installed, so it is fetched from ${repository}.")
  # Static, so that a package holds all that it needs.
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(BUILD_SHARED_LIBS OFF)
  set(BUILD_TESTING OFF)
  foreach(option ${ARGN})
    string(REPLACE "=" ";" option ${option})
    set(${option} CACHE INTERNAL "")
  endforeach()
  FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${package})
  string(TOLOWER ${package} name)
  if(package STREQUAL "Eigen3") # headers alone; its own project looks for much else
    add_library(${target} INTERFACE IMPORTED GLOBAL)
    target_include_directories(${target} INTERFACE ${${name}_SOURCE_DIR})
  else()
    add_subdirectory(${${name}_SOURCE_DIR} ${${name}_BINARY_DIR} EXCLUDE_FROM_ALL SYSTEM)
  endif()
  set(LINKFIT_FETCHED ON PARENT_SCOPE)
endfunction()

linkfit_dependency(Eigen3 Eigen3::Eigen https://gitlab.com/libeigen/eigen.git 5.0.1)
linkfit_dependency(fmt fmt::fmt https://github.com/fmtlib/fmt.git 12.2.0)
linkfit_dependency(hwy hwy::hwy https://github.com/google/highway.git 1.4.0
  HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF HWY_ENABLE_INSTALL=OFF HWY_ENABLE_TESTS=OFF)
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()
linkfit_dependency(nlohmann_json nlohmann_json::nlohmann_json https://github.com/nlohmann/json.git v3.12.0)
linkfit_dependency(TBB TBB::tbb https://github.com/uxlfoundation/oneTBB.git v2023.1.0
  TBB_TEST=OFF TBB_STRICT=OFF TBBMALLOC_BUILD=OFF TBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON)

find_path(BOOST_MATH_INCLUDE_DIR boost/math/distributions.hpp) # headers alone
if(NOT BOOST_MATH_INCLUDE_DIR)
  message(NOTICE "linkfit: Boost's headers are not installed, so they are fetched.")
  FetchContent_Declare(boost URL https://archives.boost.io/release/1.91.0/source/boost_1_91_0.tar.bz2
    URL_HASH SHA256=de5e6b0e4913395c6bdfa90537febd9028ea4c0735d2cdb0cd9b45d5f51264f5 SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(boost)
  set(BOOST_MATH_INCLUDE_DIR ${boost_SOURCE_DIR})
endif()
