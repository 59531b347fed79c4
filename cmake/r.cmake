# Writes Makevars, which tells R how to link the package against the core.
set(libraries "")
foreach(target linkfit fmt::fmt hwy::hwy TBB::tbb)
  string(APPEND libraries " \"$<TARGET_LINKER_FILE:${target}>\"")
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "STATIC_LIBRARY")
    string(APPEND libraries " \"-Wl,-rpath,$<TARGET_FILE_DIR:${target}>\"")
  endif()
endforeach()
# R before 4.3 knows no later standard, so the public headers and r/src keep to C++20.
file(GENERATE OUTPUT Makevars CONTENT "CXX_STD = CXX20
PKG_CPPFLAGS = -Icore/include
PKG_LIBS =${libraries}
")
