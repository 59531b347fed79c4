#pragma once

// A model as an R value. It is an empty vector of a class of R's alternative representation, so
// that `saveRDS` and its like write the saved model, which until then is never made. A posterior
// has no saved form, and is a plain pointer that R reads back as null.

#include <R_ext/Rdynload.h>

#include <cpp11.hpp>

#include "linkfit/posterior.h"

namespace linkfit::r {

void register_handles(DllInfo* library);

SEXP handle_of(Model model);
const Model& model_of(SEXP handle);

SEXP handle_of(Posterior posterior);
/// Null for any other value, and for a handle that was read from a file.
const Posterior* posterior_of(SEXP handle);

}  // namespace linkfit::r
