#pragma once

#include <nanobind/nanobind.h>

namespace linkfit::python {

/// The class `Source`, and the ways to make one.
void bind_sources(nanobind::module_& module);

/// The class `Result`.
void bind_results(nanobind::module_& module);

}  // namespace linkfit::python
