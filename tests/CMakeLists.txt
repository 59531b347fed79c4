find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

# One program for each folder, as the folders mirror src/ and cli/.
function(linkfit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE .)
  target_compile_definitions(${folder}_tests PRIVATE LINKFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_tests PRIVATE
    linkfit linkfit_internals GTest::gmock_main rapidcheck ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}_tests)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

foreach(folder base table formula family pass solve model present)
  linkfit_tests(${folder})
endforeach()
if(LINKFIT_CLI)
  linkfit_tests(read linkfit_read)
endif()
