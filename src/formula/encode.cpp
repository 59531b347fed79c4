// Gives frames their factors, once the levels are known.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>

#include "base/buffer.h"
#include "base/errors.h"
#include "formula/survey.h"

namespace linkfit::formula {
namespace {

class Encoder {
 public:
  Encoder(const Plan& plan, const Variable& variable, const Stretch& stretch,
          std::span<Frame> frames)
      : variable_(variable),
        labels_(plan.layout.levels[variable.slot]),
        index_(plan.level_indices[variable.slot]),
        words_(stretch.reader->words()),
        stretch_(stretch),
        frames_(frames) {}

  /// Views the column's own codes. Returns whether every label has a level.
  bool view() {
    const int input = variable_.expression.input;
    bool all_known = true;
    const Dictionary* previous = nullptr;
    for (std::size_t b = 0; b < frames_.size(); ++b) {
      FactorColumn& factor = frames_[b].factors[variable_.slot];
      factor.codes = stretch_.reader->column(stretch_.batches[b], input);
      const Dictionary* dictionary = stretch_.batches[b].dictionaries[input].get();
      if (std::exchange(previous, dictionary) == dictionary) {
        factor.level_of_code = frames_[b - 1].factors[variable_.slot].level_of_code;
        continue;
      }
      factor.level_of_code.reserve(dictionary->keys.size());
      for (const double key : dictionary->keys) {
        factor.level_of_code.push_back(level_of(key));
        all_known = all_known && factor.level_of_code.back() != -1;
      }
    }
    return all_known;
  }

  void refuse_unknown_levels() const {
    for_each_level([](std::size_t /*row*/, int /*level*/) {});
  }

  /// Computes codes that are the levels themselves, in the narrowest type that holds them.
  void compute() {
    if (variable_.role == Role::group) return compute<std::int32_t>();
    if (labels_.size() <= std::numeric_limits<std::int8_t>::max()) return compute<std::int8_t>();
    if (labels_.size() <= std::numeric_limits<std::int16_t>::max()) return compute<std::int16_t>();
    compute<std::int32_t>();
  }

 private:
  template <class Code>
  void compute() {
    const std::shared_ptr<Code> codes = allocate<Code>(stretch_.rows + 1);
    for_each_level(
        [out = codes.get()](std::size_t row, int level) { out[row] = static_cast<Code>(level); });
    for (Frame& frame : frames_) {
      FactorColumn& factor = frame.factors[variable_.slot];
      factor.codes = {storage_of<Code>(), codes.get() + (frame.first_row - stretch_.first_row)};

      frame.owners.push_back(codes);
    }
  }

  /// -1 if the value has no level and must have one. A new group is known by its label's hash.
  [[nodiscard]] int level_of(double key) const {
    const int level = index_.find(key, words_);
    if (level >= 0 || variable_.role != Role::group || std::isnan(key)) return level;
    const std::string label = label_of(key, variable_.expression.kind, words_);
    return -2 - static_cast<int>(std::hash<std::string>()(label) %
                                 (std::numeric_limits<int>::max() - 1));
  }

  /// Shows each row of the stretch with its level, which is 0 if the row is left out.
  template <class Visit>
  void for_each_level(Visit visit) const {
    stretch_.reader->workers().for_each(stretch_.tasks(), [&](std::size_t task) {
      Evaluator evaluator;
      const Evaluator::Buffer buffer(evaluator);
      stretch_.for_task(task, [&](const Block& block) {
        const double* keys = evaluator.evaluate(variable_.expression, block, buffer.data());
        const Frame& frame = frames_[stretch_.index_of(block)];
        const std::uint8_t* keep = frame.keep.empty() ? nullptr : &frame.keep[block.rows.first];
        const std::size_t first = frame.first_row - stretch_.first_row + block.rows.first;
        for (std::size_t i = 0; i < block.rows.count; ++i) {
          const int level = keep == nullptr || keep[i] != 0 ? level_of(keys[i]) : 0;
          if (level == -1) refuse_level(keys[i], block.row_number(i));
          visit(first + i, level);
        }
      });
    });
  }

  [[noreturn]] void refuse_level(double key, std::size_t row) const {
    refuse("'{}' is '{}' in row {}, a level that the model was not fitted on. Use one of {}.",
           variable_.name, label_of(key, variable_.expression.kind, words_), row,
           list_of(labels_, 20));
  }

  const Variable& variable_;
  const Labels& labels_;
  const LevelIndex& index_;
  const Words& words_;
  const Stretch& stretch_;
  std::span<Frame> frames_;
};

}  // namespace

void encode_factors(const Plan& plan, const Stretch& stretch, std::span<const Care> care,
                    bool learnt_here, std::span<Frame> frames) {
  for (std::size_t index = 0; index < plan.variables.size(); ++index) {
    const Variable& variable = plan.variables[index];
    if (!variable.is_factor() || care[index] == Care::skip) continue;
    Encoder encoder(plan, variable, stretch, frames);
    if (!variable.viewed) {
      encoder.compute();
    } else if (!encoder.view() && !learnt_here) {
      encoder.refuse_unknown_levels();
    }
  }
}

}  // namespace linkfit::formula
