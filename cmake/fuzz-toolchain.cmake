# The linters' clang, which has libFuzzer, on the C and C++ libraries of the build environment.
cmake_path(SET build NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build)
file(GLOB sysroot ${build}/env/*-conda-linux-gnu/sysroot)

set(CMAKE_CXX_COMPILER ${build}/lint/bin/clang++-22)
string(JOIN " " CMAKE_CXX_FLAGS_INIT --sysroot=${sysroot} --gcc-toolchain=${build}/env
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
# The environment has its own iconv, whose header hides the C library's.
set(Iconv_IS_BUILT_IN OFF)
