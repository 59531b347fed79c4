# The library is static, so whoever links it also links what it uses.
include(CMakeFindDependencyMacro)
find_dependency(fmt CONFIG)
find_dependency(hwy CONFIG)
find_dependency(TBB CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/linkfit-targets.cmake)
