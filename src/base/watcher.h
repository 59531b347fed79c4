#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <string_view>
#include <thread>

#include "linkfit/control.h"

namespace linkfit {

/// Tells a `Control::watch` how far the work has come, and carries its answer to every thread.
class Watcher {
 public:
  explicit Watcher(std::function<bool(const Progress&)> watch) : watch_(std::move(watch)) {}

  /// For the caller's thread, between parallel stretches. `work` must be a literal.
  void begin(std::string_view work, std::size_t total);
  void advance(std::size_t steps) { done_ += steps; }
  /// Throws `Interrupted` once the caller has asked to stop.
  void checkpoint();

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{50};

  std::function<bool(const Progress&)> watch_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_ = Clock::now() + kInterval;
  std::string_view work_ = "Fitting";
  std::size_t total_ = 0;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace linkfit
