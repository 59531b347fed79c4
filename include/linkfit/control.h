#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace linkfit {

/// How far long work has come.
struct Progress {
  std::string_view work;  ///< such as "Resampling"
  std::size_t done = 0;
  std::size_t total = 0;  ///< 0 if it is not known
};

/// How to run. No result depends on it.
struct Control {
  int threads = 0;  ///< 0: as many as the machine has
  /// Called about twenty times a second while work lasts, always on the caller's own thread. If it
  /// returns false, the work stops with `Interrupted`.
  std::function<bool(const Progress&)> watch{};
};

}  // namespace linkfit
