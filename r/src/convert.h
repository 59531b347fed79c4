#pragma once

// Between R's vectors and the core's types.

#include <cpp11.hpp>

#include "linkfit/linkfit.h"

namespace linkfit::r {

/// Views a named list of numbers, logicals and factors, which must outlive the table.
Table table_of(const cpp11::list& columns);

/// From a named list, whose NULLs are not given.
Arguments arguments_from(const cpp11::list& given);

/// `coding` is NULL, or has the lists `externals` and `contrasts`.
Spec spec_from(const cpp11::list& arguments, SEXP coding);

/// NaN becomes NA.
cpp11::writable::doubles to_r(const std::vector<double>& numbers);
/// The messages, named by their codes.
cpp11::writable::strings to_r(const std::vector<Note>& notes);
/// A list of `values`, `tables` and `notes`, and if `printed`, `texts` in every format for people.
cpp11::writable::list to_r(Result result, bool printed);

}  // namespace linkfit::r
