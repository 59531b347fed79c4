add_subdirectory(read)

find_package(CLI11 CONFIG REQUIRED)
find_library(CAIRO_LIBRARY cairo REQUIRED)
find_path(CAIRO_INCLUDE_DIR cairo.h PATH_SUFFIXES cairo REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(linkfit_cli ${sources})
linkfit_compile_by_folder(linkfit_cli)
target_link_libraries(linkfit_cli PRIVATE linkfit linkfit_internals linkfit_read CLI11::CLI11
  ${CAIRO_LIBRARY})
target_include_directories(linkfit_cli SYSTEM PRIVATE ${CAIRO_INCLUDE_DIR})
target_link_options(linkfit_cli PRIVATE LINKER:--as-needed,-O1)
# Parsing takes microseconds, and CLI11 takes long to optimise.
set_source_files_properties(parse.cpp PROPERTIES COMPILE_OPTIONS -O1)

# The binary gets its name afterwards, since to Ninja `linkfit` is the library. Installed as it
# was built, it keeps the paths to its shared libraries.
add_custom_command(TARGET linkfit_cli POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink cli/linkfit_cli ${PROJECT_BINARY_DIR}/linkfit)
install(PROGRAMS $<TARGET_FILE:linkfit_cli> TYPE BIN RENAME linkfit)
