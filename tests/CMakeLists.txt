find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

# One program for each folder, as the folders mirror src/ and cli/.
function(linkfit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  linkfit_compile_by_folder(${folder}_tests)
  target_include_directories(${folder}_tests PRIVATE .)
  target_compile_definitions(${folder}_tests PRIVATE LINKFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_tests PRIVATE
    linkfit linkfit_internals GTest::gmock_main rapidcheck ${ARGN})
  target_compile_options(${folder}_tests PRIVATE -Og)  # tests take longer to optimise than to run
  if(folder STREQUAL "base") # half of a test's time to compile is in parsing these
    target_precompile_headers(base_tests PRIVATE <gmock/gmock.h> <fmt/format.h> <Eigen/Core> <random>)
  else()
    target_precompile_headers(${folder}_tests REUSE_FROM base_tests)
  endif()
  add_test(NAME ${folder} COMMAND ${folder}_tests)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

foreach(folder base table formula family pass solve mixed path model analysis sample advice figure present named)
  linkfit_tests(${folder})
endforeach()
if(LINKFIT_CLI)
  linkfit_tests(read linkfit_read)
  linkfit_tests(cli)
  target_compile_definitions(cli_tests PRIVATE LINKFIT_BINARY_DIR="${PROJECT_BINARY_DIR}")
  add_dependencies(cli_tests linkfit_cli)
  set_property(TEST cli APPEND PROPERTY ENVIRONMENT
    LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/cli/leaks.txt)

  # Without libFuzzer the fuzzers are still compiled, so that they keep up with the code.
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzzer.cpp)
  foreach(source ${fuzzers})
    cmake_path(GET source STEM name)
    if(LINKFIT_FUZZ)
      add_executable(${name} ${source})
      target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    else()
      add_library(${name} OBJECT ${source})
    endif()
    target_link_libraries(${name} PRIVATE linkfit linkfit_internals linkfit_read)
  endforeach()
endif()
