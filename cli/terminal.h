#pragma once

#include <chrono>

#include "linkfit/control.h"

namespace linkfit::cli {

/// Watches the work while it lives: draws a progress bar if standard error is a terminal, and turns
/// Ctrl-C into a request to stop.
class Terminal {
 public:
  /// Sets the control's watch, which must not be called once this is gone.
  explicit Terminal(Control& control);
  /// Wipes the bar. After Ctrl-C, ends the process as that signal does, so that a shell's loop
  /// stops.
  ~Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

 private:
  bool watch(const Progress& progress);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool listening_ = false;
  bool drawn_ = false;
};

}  // namespace linkfit::cli
