find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own code comes from the package nanobind-backend, so one wheel serves every Python.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(linkfit_python BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(linkfit_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(linkfit_python PRIVATE linkfit)
install(TARGETS linkfit_python LIBRARY DESTINATION linkfit COMPONENT python)
