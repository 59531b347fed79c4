#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "linkfit/control.h"

namespace linkfit {

class Watcher;

/// The threads of one call. None is started until there are two tasks to share, so a caller keeps
/// small work serial by making it one task. Every task is a point at which the work can be stopped.
class Workers {
 public:
  /// 0 threads: as many as the machine has.
  explicit Workers(int threads = 0);
  explicit Workers(const Control& control);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  [[nodiscard]] std::size_t threads() const;

  /// One thread under the same watch, for the work inside a task, or work that must go in order.
  [[nodiscard]] Workers alone() const { return Workers(watcher_); }

  /// Names the work from here on for the caller's watch, with its steps if they are known.
  void begin(std::string_view work, std::size_t steps = 0);
  void advance(std::size_t steps = 1);
  /// Throws `Interrupted` once the caller has asked to stop.
  void checkpoint();

  /// Calls `work(task)` for each task below `count`, in any order. If several throw, the error of
  /// the first task is the one that arrives.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& work);

  /// A slot is held by one task, from the start of its work to the end of its merge.
  [[nodiscard]] std::size_t slots() const { return 2 * threads(); }
  struct Task {
    std::size_t index;
    std::size_t slot;    ///< below `slots()` and below the count of tasks
    std::size_t thread;  ///< below `threads()`; meaningful in `work` alone
  };
  /// Calls `work` in parallel, then `merge` for one task at a time in the order of the tasks: a
  /// sum made that way is the same to the bit on any number of threads.
  void in_order(std::size_t count, const std::function<void(Task)>& work,
                const std::function<void(Task)>& merge);

 private:
  struct Arena;
  explicit Workers(std::shared_ptr<Watcher> watcher);
  Arena& arena();

  int threads_;
  std::shared_ptr<Watcher> watcher_;  ///< null if nobody watches
  std::unique_ptr<Arena> arena_;
};

}  // namespace linkfit
