#pragma once

// A model as an R value. It is an empty vector of a class of R's alternative representation, so
// that `saveRDS` and its like write the saved model, which until then is never made.

#include <R_ext/Rdynload.h>

#include <cpp11.hpp>

#include "linkfit/model.h"

namespace linkfit::r {

void register_handles(DllInfo* library);

SEXP handle_of(Model model);
const Model& model_of(SEXP handle);

}  // namespace linkfit::r
