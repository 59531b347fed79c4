# The packages' steps test the packaging, and ./test the optimised core. Without optimisation or wide
# vectors the core compiles in a third of the time.
set(CMAKE_CXX_FLAGS_RELEASE "-Og -DNDEBUG -DHWY_COMPILE_ONLY_STATIC" CACHE STRING "")
