// Gives frames their factors, once the levels are known.

#include <algorithm>
#include <atomic>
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

/// Why a row's level is not its own. Of several reasons, the greatest counts.
enum Stand : std::uint8_t { kOwn, kPooled, kReference, kNone };

class Encoder {
 public:
  Encoder(const Plan& plan, const Variable& variable, const Stretch& stretch,
          std::span<Frame> frames, Unseen unseen, std::vector<Stand>& stands)
      : variable_(variable),
        labels_(plan.layout.levels[variable.slot]),
        index_(plan.level_indices[variable.slot]),
        words_(stretch.reader->words()),
        stretch_(stretch),
        frames_(frames),
        // Nothing can stand in for a response.
        unseen_(variable.role == Role::response && unseen != Unseen::error ? Unseen::missing
                                                                           : unseen),
        stands_(stands) {}

  [[nodiscard]] bool met_unseen() const { return met_unseen_; }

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

  /// For a view with labels that have no level.
  void settle_unknown_levels() {
    for_each_level([](std::size_t /*row*/, int /*level*/) {});
    if (!met_unseen_) return;
    for (Frame& frame : frames_)
      std::ranges::replace(frame.factors[variable_.slot].level_of_code, -1, 0);
  }

  /// `pool()` gives any value a level, and so would hide those that it has not seen.
  void find_unseen_in_pool() {
    const Expression& call = variable_.expression;
    if (!call.takes_unseen() || variable_.role == Role::group) return;
    unseen_in_pool_.resize(stretch_.rows);
    for_each_key(call.arguments[0], [&](std::size_t row, double key, bool kept) {
      if (!kept || call.transform->has_seen(key, words_)) return;
      if (unseen_ == Unseen::error) refuse_level(key, call.arguments[0].kind, row);
      unseen_in_pool_[row] = unseen_ == Unseen::pooled ? 0 : 1;
      mark(row, kPooled);
    });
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

  /// Shows each row of the stretch with the expression's value, and whether the row is kept.
  template <class Visit>
  void for_each_key(const Expression& expression, Visit visit) const {
    stretch_.reader->workers().for_each(stretch_.tasks(), [&](std::size_t task) {
      Evaluator evaluator;
      const Evaluator::Buffer buffer(evaluator);
      stretch_.for_task(task, [&](const Block& block) {
        const double* keys = evaluator.evaluate(expression, block, buffer.data());
        const Frame& frame = frames_[stretch_.index_of(block)];
        const std::uint8_t* keep = frame.keep.empty() ? nullptr : &frame.keep[block.rows.first];
        const std::size_t first = frame.first_row - stretch_.first_row + block.rows.first;
        for (std::size_t i = 0; i < block.rows.count; ++i)
          visit(first + i, keys[i], keep == nullptr || keep[i] != 0);
      });
    });
  }

  /// Shows each row with its level, which is 0 if the row is left out or has none.
  template <class Visit>
  void for_each_level(Visit visit) {
    for_each_key(variable_.expression, [&](std::size_t row, double key, bool kept) {
      const bool hidden = !unseen_in_pool_.empty() && unseen_in_pool_[row] != 0;
      int level = hidden ? -1 : 0;
      if (kept && !hidden) level = level_of(key);
      if (level == -1) {
        if (unseen_ == Unseen::error) refuse_level(key, variable_.expression.kind, row);
        mark(row, unseen_ == Unseen::missing ? kNone : kReference);
      }
      visit(row, level == -1 ? 0 : level);
    });
  }

  void mark(std::size_t row, Stand stand) {
    stands_[row] = std::max(stands_[row], stand);
    met_unseen_.store(true, std::memory_order_relaxed);
  }

  [[noreturn]] void refuse_level(double key, Kind kind, std::size_t row) const {
    refuse(
        "'{}' is '{}' in row {}, a level that the model was not fitted on. Use one of {}. To "
        "predict such rows, choose a policy with --unseen.",
        variable_.name, label_of(key, kind, words_), stretch_.first_row + row + 1,
        list_of(labels_, 20));
  }

  const Variable& variable_;
  const Labels& labels_;
  const LevelIndex& index_;
  const Words& words_;
  const Stretch& stretch_;
  std::span<Frame> frames_;
  Unseen unseen_;
  std::vector<Stand>& stands_;
  std::vector<std::uint8_t> unseen_in_pool_;
  std::atomic<bool> met_unseen_ = false;
};

/// Leaves out the rows without a level, and counts the rows of each kind.
void settle_rows(const std::vector<Stand>& stands, std::span<Frame> frames, UnseenRows& tally) {
  tally.pooled += std::ranges::count(stands, kPooled);
  tally.reference += std::ranges::count(stands, kReference);
  auto stand = stands.begin();
  for (Frame& frame : frames) {
    for (std::size_t row = 0; row < frame.rows; ++row) {
      if (*stand++ != kNone) continue;
      frame.keep.resize(frame.rows, 1);
      frame.keep[row] = 0;
      ++tally.missing;
    }
  }
}

}  // namespace

void encode_factors(const Plan& plan, const Stretch& stretch, std::span<const Care> care,
                    bool learnt_here, std::span<Frame> frames, const Use& use) {
  UnseenRows unread;
  UnseenRows& tally = use.tally != nullptr ? *use.tally : unread;
  std::vector<Stand> stands(use.unseen != Unseen::error ? stretch.rows : 0);
  bool any = false;
  for (std::size_t index = 0; index < plan.variables.size(); ++index) {
    const Variable& variable = plan.variables[index];
    if (!variable.is_factor() || care[index] == Care::skip) continue;
    Encoder encoder(plan, variable, stretch, frames, use.unseen, stands);
    if (!variable.viewed) {
      if (!learnt_here) encoder.find_unseen_in_pool();
      encoder.compute();
    } else if (!encoder.view() && !learnt_here) {
      encoder.settle_unknown_levels();
    }
    any = any || encoder.met_unseen();
    if (encoder.met_unseen() && !std::ranges::contains(tally.variables, variable.name))
      tally.variables.push_back(variable.name);
  }
  if (any) settle_rows(stands, frames, tally);
}

}  // namespace linkfit::formula
