# Puts the product's code under the sanitizers. The tests' own is compiled as for a release, so that
# ccache has it already.

# Traps, calls for the checks and fewer of them take under half the time to compile. The address
# sanitizer finds most of what those left out would, and prints the stack at a trap.
set(options -O1 -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS
  -fsanitize=address,undefined -fno-sanitize=null,object-size,vptr,alignment,pointer-overflow
  -fsanitize-undefined-trap-on-error -fno-sanitize-address-use-after-scope
  --param=asan-instrumentation-with-call-threshold=0 --param=asan-globals=0
  --param=asan-use-after-return=0 # whose stack GCC misaligns for AVX-512
  -DEIGEN_MALLOC_ALREADY_ALIGNED=1) # as it is in the tests
foreach(target linkfit linkfit_read linkfit_cli)
  target_compile_options(${target} PRIVATE ${options})
endforeach()

# The loops over rows would run too slowly with a call for each check.
set(kernel_sources ${core_sources})
list(FILTER kernel_sources INCLUDE REGEX "/family/|kernel|/(product|loops|scans).cpp")
set_source_files_properties(${kernel_sources} PROPERTIES
  COMPILE_OPTIONS --param=asan-instrumentation-with-call-threshold=7000)
