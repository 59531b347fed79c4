#include "pass/walk.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/random.h"

namespace linkfit {

Walk::Walk(std::span<const Frame> frames, Sample sample, double task_rows)
    : frames_(frames), sample_(sample) {
  if (frames.empty()) return;
  begin_ = frames.front().first_row;
  end_ = frames.back().first_row + frames.back().rows;
  constexpr double kMostRows = 1 << 30;  // picks have 32 bits
  const double thinning = static_cast<double>(sample.period) / static_cast<double>(sample.run);
  const auto rows = static_cast<double>(end_ - begin_);
  double tasks = std::floor(rows / (task_rows * thinning));
  // Once there are enough to share, longer tasks spend less on merging.
  tasks = std::max({std::min(tasks, std::max(tasks / 8, 8.0)), std::ceil(rows / kMostRows), 1.0});
  if (tasks > 1) tasks = 2 * std::ceil(std::floor(tasks) / 2);  // few tasks should share out evenly
  const auto blocks = static_cast<std::size_t>(std::ceil(rows / tasks / kRowMultiple));
  span_ = std::max<std::size_t>(blocks, 1) * kRowMultiple;
}

void Walk::visit(std::size_t task, const std::function<void(const Frame&, Rows)>& use) const {
  const std::size_t task_begin = begin_ + (task * span_);
  const std::size_t task_end = std::min(task_begin + span_, end_);
  auto frame = std::ranges::upper_bound(frames_, task_begin, {}, &Frame::first_row) - 1;
  for (; frame != frames_.end() && frame->first_row < task_end; ++frame) {
    const std::size_t begin = std::max(task_begin, frame->first_row);
    const std::size_t end = std::min(task_end, frame->first_row + frame->rows);
    const std::size_t first = begin - frame->first_row;
    if (sample_.whole() && frame->keep.empty()) {
      for (std::size_t done = 0; done < end - begin; done += kBlockRows) {
        use(*frame, {first + done, std::min(kBlockRows, end - begin - done)});
      }
      continue;
    }

    std::array<std::uint32_t, kBlockRows> picks;
    std::size_t count = 0;
    const auto flush = [&] {
      if (count == 0) return;
      const bool unbroken = picks[count - 1] - picks[0] == count - 1;
      use(*frame, unbroken ? Rows{first + picks[0], count} : Rows{first, count, picks.data()});
      count = 0;
    };
    const auto take = [&](std::size_t from, std::size_t to) {
      const std::uint8_t* keep = frame->keep.empty() ? nullptr : frame->keep.data() + first;
      for (std::size_t row = std::max(from, begin); row < std::min(to, end); ++row) {
        picks[count] = static_cast<std::uint32_t>(row - begin);
        count += keep == nullptr ? 1 : keep[row - begin];
        if (count == kBlockRows) flush();
      }
    };
    if (sample_.whole()) {
      take(begin, end);
    } else {
      // A run starts at a scrambled place in its period, so that it follows no cycle in the data.
      const auto [run, period] = sample_;
      for (std::size_t index = begin / period; index * period < end; ++index) {
        const std::size_t from = (index * period) + (scramble(index + 1) % (period / run) * run);
        take(from, from + run);
      }
    }
    flush();
  }
}

}  // namespace linkfit
