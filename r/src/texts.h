#pragma once

// A result as text, in R's alternative representation: each format is written when it is first
// read, or saved. Writing them all can take longer than the work that they show.

#include <R_ext/Rdynload.h>

#include <cpp11.hpp>

#include "linkfit/result.h"

namespace linkfit::r {

void register_texts(DllInfo* library);

/// A named list with one text for each format for people.
cpp11::writable::list texts_to_come(Result result);

}  // namespace linkfit::r
