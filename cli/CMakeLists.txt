add_subdirectory(read)

find_package(CLI11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(linkfit_cli ${sources})
target_link_libraries(linkfit_cli PRIVATE linkfit linkfit_internals linkfit_read CLI11::CLI11)
target_link_options(linkfit_cli PRIVATE LINKER:--as-needed,-O1)
set_target_properties(linkfit_cli PROPERTIES OUTPUT_NAME linkfit)
# Parsing takes microseconds, and CLI11 takes long to optimise.
set_source_files_properties(parse.cpp PROPERTIES COMPILE_OPTIONS -O1)

# The binary is linked into the top folder. Built there, it would hide the target `linkfit` from Ninja.
add_custom_command(TARGET linkfit_cli POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink cli/linkfit ${PROJECT_BINARY_DIR}/linkfit)

install(TARGETS linkfit_cli)
