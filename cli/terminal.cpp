#include "terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <utility>

namespace linkfit::cli {
namespace {

constexpr std::string_view kWipe = "\r\x1b[K";

volatile std::sig_atomic_t interrupted = 0;

/// A second Ctrl-C doesn't wait.
extern "C" void on_interrupt(int signal) {
  interrupted = 1;
  std::signal(signal, SIG_DFL);
}

std::string bar_of(const Progress& progress) {
  constexpr std::size_t kWidth = 30;
  if (progress.total == 0)
    return progress.done == 0 ? fmt::format("{}...", progress.work)
                              : fmt::format("{}: {}", progress.work, progress.done);
  return fmt::format("{} [{:{}}] {}%", progress.work,
                     std::string(kWidth * progress.done / progress.total, '#'), kWidth,
                     100 * progress.done / progress.total);
}

}  // namespace

Terminal::Terminal(Control& control) {
  control.watch = [this](const Progress& progress) { return watch(progress); };
}

Terminal::~Terminal() {
  if (drawn_) std::cerr << kWipe;
  if (listening_ && std::signal(SIGINT, SIG_DFL) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  if (interrupted == 0) return;
  std::cerr << "linkfit: Interrupted.\n";
  std::raise(SIGINT);
}

bool Terminal::watch(const Progress& progress) {
  constexpr std::chrono::milliseconds kPatience{500};
  // Until the core is at work, as while a file is read, Ctrl-C has nothing to wait for.
  if (!std::exchange(listening_, true) && std::signal(SIGINT, on_interrupt) == SIG_IGN)
    std::signal(SIGINT, SIG_IGN);
  if (std::chrono::steady_clock::now() - start_ > kPatience && isatty(STDERR_FILENO) != 0) {
    std::cerr << fmt::format("{}{}", kWipe, bar_of(progress));
    drawn_ = true;
  }
  return interrupted == 0;
}

}  // namespace linkfit::cli
