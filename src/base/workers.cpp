#include "base/workers.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <exception>
#include <mutex>
#include <optional>

#include "base/errors.h"
#include "base/watcher.h"

namespace linkfit {

struct Workers::Arena {
  explicit Arena(int threads) : tasks(threads) {
    // TBB would otherwise stop at the number of cores.
    if (threads > tbb::info::default_concurrency()) {
      allowance.emplace(tbb::global_control::max_allowed_parallelism, threads);
    }
  }
  std::optional<tbb::global_control> allowance;
  tbb::task_arena tasks;
};

Workers::Workers(int threads) : threads_(threads) {
  constexpr int kMostThreads = 1024;
  if (threads < 0 || threads > kMostThreads) {
    refuse("{} threads were asked for. Give 1 to {}, or 0 for all the cores.", threads,
           kMostThreads);
  }
}

Workers::Workers(const Control& control) : Workers(control.threads) {
  if (control.watch) watcher_ = std::make_shared<Watcher>(control.watch);
}

Workers::Workers(std::shared_ptr<Watcher> watcher) : threads_(1), watcher_(std::move(watcher)) {}

Workers::~Workers() = default;

void Workers::begin(std::string_view work, std::size_t steps) {
  if (watcher_) watcher_->begin(work, steps);
}

void Workers::advance(std::size_t steps) {
  if (watcher_) watcher_->advance(steps);
  checkpoint();
}

void Workers::checkpoint() {
  if (watcher_) watcher_->checkpoint();
}

std::size_t Workers::threads() const {
  return threads_ > 0 ? threads_ : tbb::info::default_concurrency();
}

Workers::Arena& Workers::arena() {
  if (!arena_) arena_ = std::make_unique<Arena>(static_cast<int>(threads()));
  return *arena_;
}

void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count < 2 || threads() == 1) {
    for (std::size_t task = 0; task < count; ++task) {
      checkpoint();
      work(task);
    }
    return;
  }
  std::mutex mutex;
  std::size_t first_failed = count;
  std::exception_ptr failure;
  arena().tasks.execute([&] {
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t task) {
      try {
        checkpoint();
        work(task);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (task > first_failed) return;
        first_failed = task;
        failure = std::current_exception();
      }
    });
  });
  if (failure) std::rethrow_exception(failure);
}

void Workers::in_order(std::size_t count, const std::function<void(Task)>& work,
                       const std::function<void(Task)>& merge) {
  if (count < 2 || threads() == 1) {
    for (std::size_t index = 0; index < count; ++index) {
      checkpoint();
      work({index, 0, 0});
      merge({index, 0, 0});
    }
    return;
  }
  std::size_t next = 0;
  const auto issue = [&](tbb::flow_control& flow) {
    if (next == count) flow.stop();
    const std::size_t index = next++;
    return Task{index, index % slots(), 0};
  };
  const auto run = [&](Task task) {
    task.thread = tbb::this_task_arena::current_thread_index();
    checkpoint();
    work(task);
    return task;
  };
  arena().tasks.execute([&] {
    using enum tbb::filter_mode;
    tbb::parallel_pipeline(slots(), tbb::make_filter<void, Task>(serial_in_order, issue) &
                                        tbb::make_filter<Task, Task>(parallel, run) &
                                        tbb::make_filter<Task, void>(serial_in_order, merge));
  });
}

}  // namespace linkfit
