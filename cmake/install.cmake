# The headers, the library, and the files through which find_package(linkfit) finds them.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/linkfit)
install(TARGETS linkfit EXPORT linkfit-targets FILE_SET HEADERS)
install(FILES LICENSE TYPE DOC)
install(EXPORT linkfit-targets NAMESPACE linkfit:: DESTINATION ${package_dir})
write_basic_package_version_file(linkfit-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/linkfit-config.cmake ${PROJECT_BINARY_DIR}/linkfit-config-version.cmake
  DESTINATION ${package_dir})
