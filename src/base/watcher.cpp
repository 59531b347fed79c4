#include "base/watcher.h"

#include "linkfit/error.h"

namespace linkfit {

void Watcher::begin(std::string_view work, std::size_t total) {
  work_ = work;
  total_ = total;
  done_ = 0;
}

void Watcher::checkpoint() {
  if (!stopped_ && std::this_thread::get_id() == caller_ && Clock::now() >= next_) {
    stopped_ = !watch_({work_, done_, total_});
    next_ = Clock::now() + kInterval;
  }
  if (stopped_) throw Interrupted("The work was interrupted.");
}

}  // namespace linkfit
