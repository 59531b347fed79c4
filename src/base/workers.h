#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace linkfit {

/// The threads of one call. None is started until there are two tasks to share, so a caller keeps
/// small work serial by making it one task.
class Workers {
 public:
  /// 0 threads: as many as the machine has.
  explicit Workers(int threads = 0);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  [[nodiscard]] std::size_t threads() const;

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
  Arena& arena();

  int threads_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace linkfit
