#pragma once

// Comes before any Highway header. Kernels are compiled for AVX-512, AVX2 and the compiler's
// baseline (SSE2, NEON); the sets in between would double the build and help nobody.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_BASELINE_TARGETS))

/// Defines `Result name(parameters)` as the version of `name##_for_target` that suits the machine.
#define LINKFIT_DISPATCH(Result, name, parameters, arguments) \
  HWY_EXPORT(name##_for_target);                              \
  Result name parameters { return HWY_DYNAMIC_DISPATCH(name##_for_target) arguments; }  // NOLINT
