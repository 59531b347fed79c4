cmake_minimum_required(VERSION 4.4)
project(linkfit VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "linkfit needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. Name a newer one in CXX.")
endif()

option(LINKFIT_CLI "Build the command line, which needs Arrow" ON)
option(LINKFIT_PYTHON "Build the Python module, as pip does" OFF)
option(LINKFIT_R "Say how to link the core, for the R package" OFF)
option(LINKFIT_TESTS "Build the tests" OFF)
option(LINKFIT_BENCHMARKS "Build the benchmarks' timer" OFF)
option(LINKFIT_FUZZ "Link the tests' fuzzers, which needs clang" OFF)
option(LINKFIT_SANITIZE "With the address and undefined-behaviour sanitizers" OFF)

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # With these paths made relative, the builds of the packages share their objects.
  set(own ${PROJECT_SOURCE_DIR}/src:${PROJECT_SOURCE_DIR}/include:${PROJECT_BINARY_DIR})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${own}
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_ctime,include_file_mtime ${CCACHE})
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-psabi)
include(GNUInstallDirs)

include(cmake/dependencies.cmake)
include(cmake/units.cmake)

# The layers under src/ and the libraries they use, for the core and for what reaches inside it.
add_library(linkfit_internals INTERFACE)
target_include_directories(linkfit_internals INTERFACE src)
target_include_directories(linkfit_internals SYSTEM INTERFACE ${BOOST_MATH_INCLUDE_DIR})
target_link_libraries(linkfit_internals INTERFACE
  Eigen3::Eigen fmt::fmt hwy::hwy nlohmann_json::nlohmann_json TBB::tbb)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(linkfit STATIC ${core_sources})
linkfit_compile_by_folder(linkfit)
add_library(linkfit::linkfit ALIAS linkfit)
target_compile_features(linkfit PUBLIC cxx_std_23)
file(GLOB public_headers CONFIGURE_DEPENDS include/linkfit/*.h)
target_sources(linkfit PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${public_headers})
target_link_libraries(linkfit PRIVATE $<BUILD_LOCAL_INTERFACE:linkfit_internals> fmt::fmt hwy::hwy TBB::tbb)
target_compile_options(linkfit PRIVATE -fno-math-errno)
# Parsing these takes longer than compiling most of the files.
target_precompile_headers(linkfit PRIVATE
  <algorithm> <cmath> <functional> <map> <memory> <optional> <span> <string> <variant> <vector>
  <fmt/format.h> <Eigen/Core>)
set_target_properties(linkfit PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_definitions(linkfit PRIVATE LINKFIT_VERSION="${PROJECT_VERSION}")
# A library that was fetched is not installed, so then nor is the core.
if(NOT LINKFIT_FETCHED AND NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(LINKFIT_SANITIZE)
  add_link_options(-fsanitize=address,undefined)
endif()
if(LINKFIT_CLI)
  add_subdirectory(cli)
endif()
if(LINKFIT_PYTHON)
  add_subdirectory(python)
endif()
if(LINKFIT_R)
  include(cmake/r.cmake)
endif()
if(LINKFIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(LINKFIT_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(LINKFIT_SANITIZE)
  include(cmake/sanitize.cmake)
endif()
