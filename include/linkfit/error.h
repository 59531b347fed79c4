#pragma once

#include <stdexcept>

namespace linkfit {

/// The base of everything linkfit throws. The message names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The call, the formula or the data is wrong.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The input is valid, but no trustworthy fit was reached.
class FitError : public Error {
 public:
  using Error::Error;
};

/// `Control::watch` asked for the work to stop.
class Interrupted : public Error {
 public:
  using Error::Error;
};

}  // namespace linkfit
