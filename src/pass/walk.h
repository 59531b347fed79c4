#pragma once

// How the rows are cut into tasks, and tasks into blocks. Neither depends on the number of threads.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "formula/layout.h"
#include "pass/block.h"
#include "pass/evaluator.h"
#include "table/read.h"

namespace linkfit {

class Walk {
 public:
  /// Each task takes about or over `task_rows` rows of the sample.
  Walk(std::span<const Frame> frames, Sample sample, double task_rows);

  [[nodiscard]] std::size_t tasks() const { return (end_ - begin_ + span_ - 1) / span_; }
  /// Shows the task's rows that are kept and in the sample, a block at a time.
  void visit(std::size_t task, const std::function<void(const Frame&, Rows)>& use) const;

 private:
  std::span<const Frame> frames_;
  Sample sample_;
  std::size_t begin_ = 0;  ///< rows of the source
  std::size_t end_ = 0;
  std::size_t span_ = 1;
};

}  // namespace linkfit
