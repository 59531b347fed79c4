#include "formula/survey.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <memory>
#include <mutex>
#include <utility>

#include "base/buffer.h"
#include "formula/bounds.h"
#include "formula/rules.h"
#include "formula/scans.h"
#include "formula/transcript.h"

namespace linkfit::formula {
namespace {

/// Why a row is left out. Of several reasons, the greatest counts.
enum Fate : std::uint8_t { kKept, kWeightless, kIncomplete, kExcluded };

/// Which of a dictionary's codes have occurred. Threads share it, and what it ends with does not
/// depend on their order.
struct SeenCodes {
  explicit SeenCodes(const Dictionary& source)
      : dictionary(source), seen(source.keys.size()), unseen(source.keys.size()) {}
  void mark(std::int32_t code) {
    if (!seen[code].load(std::memory_order_relaxed) && !seen[code].exchange(true)) --unseen;
  }
  const Dictionary& dictionary;
  std::vector<std::atomic<bool>> seen;
  std::atomic<std::size_t> unseen;
};

/// What the tasks of one survey share.
struct Shared {
  const Plan& plan;
  const Stretch& stretch;
  const SurveyOptions& options;
  std::vector<Frame> frames{};
  /// The computed columns, each as long as the stretch and `stride` from the next.
  double* cache = nullptr;
  std::size_t stride = 0;
  /// For each viewed factor and each batch, if there is a census.
  std::vector<std::vector<std::shared_ptr<SeenCodes>>> codes{};
  std::mutex mutex{};
};

/// One task's part of a survey.
class Surveyor {
 public:
  explicit Surveyor(Shared& shared)
      : shared_(shared), variables_(shared.plan.variables), census_(shared.options.census) {}

  void survey(const Block& block) {
    all_kept_ = true;
    suspects_.clear();
    if (shared_.options.filter && shared_.plan.where) apply_filter(block);
    if (const RowMask& only = shared_.options.only) {
      const std::uint8_t* allowed = only->data() + block.batch.first_row + block.rows.first;
      leave_out(block, kExcluded, [&](std::size_t i) { return allowed[i] == 0; });
    }
    double* cache = shared_.cache;
    const std::size_t row = block.batch.first_row - shared_.stretch.first_row + block.rows.first;
    counts_ = {};
    for (std::size_t index = 0; index < variables_.size(); ++index) {
      const Variable& variable = variables_[index];
      if (shared_.options.care[index] != Care::check) continue;
      if (variable.is_factor()) {
        check_factor(index, block);
      } else if (variable.viewed) {
        check_viewed(index, block);
      } else {
        compute(index, block, cache + row);
        cache += variable.expression.width() * shared_.stride;
      }
    }
    if (counts_[1] != nullptr) {
      leave_out(block, kWeightless,
                [&](std::size_t i) { return counts_[0][i] == 0 && counts_[1][i] == 0; });
    }
    for (const auto& [index, values] : suspects_) refuse_faults(index, block, values);
    if (census_ != nullptr) note_levels(block);
    record_fates(block);
  }

  void finish() {
    if (census_ == nullptr) return;
    const std::scoped_lock lock(shared_.mutex);
    census_->rows.kept += tally_[kKept];
    census_->rows.weightless += tally_[kWeightless];
    census_->rows.incomplete += tally_[kIncomplete];
    census_->rows.excluded += tally_[kExcluded];
    for (std::size_t index = 0; index < own_.size(); ++index) {
      KeyMap& keys = census_->variables[index].keys;
      if (keys.size() <= kMostColumns) keys.merge(own_[index].keys);
    }
  }

 private:
  /// What this task keeps for one variable.
  struct Own {
    std::vector<double> room;
    const double* values = nullptr;  ///< of a computed factor, in this block
    KeyMap keys;
  };

  /// Room for the variable's values that lasts until the next block.
  double* room_for(std::size_t index, const Block& block) {
    own_.resize(variables_.size());
    std::vector<double>& room = own_[index].room;
    if (room.size() < block.rows.count) room.resize(block.rows.count);
    return room.data();
  }

  [[nodiscard]] bool is_kept(std::size_t i) const { return all_kept_ || fates_[i] == kKept; }

  /// Returns whether the test held for a row that the filter let through.
  template <class Test>
  bool leave_out(const Block& block, Fate fate, Test test) {
    if (std::exchange(all_kept_, false)) std::fill_n(fates_.begin(), block.rows.count, kKept);
    std::uint8_t any = 0;
    for (std::size_t i = 0; i < block.rows.count; ++i) {
      fates_[i] = std::max<std::uint8_t>(fates_[i], test(i) ? fate : kKept);
      any |= static_cast<std::uint8_t>(test(i) && fates_[i] == fate);
    }
    return any != 0;
  }

  template <class Test>
  void leave_out_missing(std::size_t index, const Block& block, Test test) {
    const bool missing = leave_out(block, kIncomplete, test);
    if (census_ == nullptr) return;
    const std::scoped_lock lock(shared_.mutex);
    census_->variables[index].irregular = true;
    census_->variables[index].missing |= missing;
  }

  void apply_filter(const Block& block) {
    const Evaluator::Buffer buffer(evaluator_);
    const double* holds = evaluator_.evaluate(*shared_.plan.where, block, buffer.data());
    leave_out(block, kExcluded, [&](std::size_t i) { return holds[i] != 1; });
  }

  void check_factor(std::size_t index, const Block& block) {
    const Expression& expression = variables_[index].expression;
    if (!variables_[index].viewed) {
      double* room = room_for(index, block);
      own_[index].values = evaluator_.evaluate(expression, block, room);
      return check(index, block, own_[index].values);
    }
    if (block.all_coded(expression.input)) return;
    block.read_codes(expression.input, codes_.data());
    leave_out_missing(index, block, [&](std::size_t i) { return codes_[i] < 0; });
  }

  void check_viewed(std::size_t index, const Block& block) {
    const Variable& variable = variables_[index];
    const int input = variable.expression.input;
    const Column& column = block.column(input);
    if (holds_plain_doubles(column) && block.all_valid(input)) {
      return check(index, block, static_cast<const double*>(column.values) + block.rows.first);
    }
    if (!has_rules(variable.role)) {
      const bool floats = column.storage == Storage::float64 || column.storage == Storage::float32;
      if (!floats && block.all_valid(input)) return;
      const Evaluator::Buffer buffer(evaluator_);
      const double* values = evaluator_.evaluate(variable.expression, block, buffer.data());
      if (surely_finite(values, block.rows.count)) return;
    }
    check(index, block, read_numbers(column, block.rows, room_for(index, block)));
  }

  void compute(std::size_t index, const Block& block, double* out) {
    const Expression& expression = variables_[index].expression;
    evaluator_.evaluate(expression, block, out, shared_.stride);
    for (int column = 0; column < expression.width(); ++column) {
      check(index, block, out + (column * shared_.stride));
    }
  }

  /// Whether a faulty value matters is known only once the row's fate is, so it waits till then.
  void check(std::size_t index, const Block& block, const double* x) {
    const Variable& variable = variables_[index];
    const std::size_t count = block.rows.count;
    const bool finite = surely_finite(x, count);
    if (!finite) leave_out_missing(index, block, [&](std::size_t i) { return is_missing(x[i]); });
    const double lowest = finite && has_rules(variable.role) ? least(x, count) : 0;
    if (!finite || lowest < 0 || variable.role == Role::freq || variable.role == Role::event) {
      suspects_.emplace_back(index, x);
    }
    if (is_weight(variable.role) && lowest <= 0) {
      leave_out(block, kWeightless, [&](std::size_t i) { return x[i] == 0; });
    }
    if (variable.role == Role::count && lowest <= 0) counts_[counts_[0] == nullptr ? 0 : 1] = x;
  }

  void refuse_faults(std::size_t index, const Block& block, const double* x) const {
    for (std::size_t i = 0; i < block.rows.count; ++i) {
      if (!is_allowed(variables_[index], x[i]) && is_kept(i)) {
        refuse_value(variables_[index], block, i, x[i]);
      }
    }
  }

  void note_levels(const Block& block) {
    for (std::size_t index = 0; index < variables_.size(); ++index) {
      const Variable& variable = variables_[index];
      if (!variable.is_factor()) continue;
      if (!variable.viewed) {
        Own& own = own_[index];
        for (std::size_t i = 0; i < block.rows.count; ++i) {
          if (is_kept(i)) own.keys.add(own.values[i]);
        }
        continue;
      }
      SeenCodes& seen = *shared_.codes[variable.slot][shared_.stretch.index_of(block)];
      if (seen.unseen == 0) continue;
      read_codes(block.column(variable.expression.input), block.rows, codes_.data());
      for (std::size_t i = 0; i < block.rows.count; ++i) {
        if (is_kept(i)) seen.mark(codes_[i]);
      }
    }
  }

  void record_fates(const Block& block) {
    const std::span fates(fates_.data(), block.rows.count);
    const std::size_t kept = all_kept_ ? fates.size() : std::ranges::count(fates, kKept);
    tally_[kKept] += kept;
    if (kept == fates.size()) return;
    for (const Fate fate : {kWeightless, kIncomplete, kExcluded}) {
      tally_[fate] += std::ranges::count(fates, fate);
    }
    Frame& frame = shared_.frames[shared_.stretch.index_of(block)];
    {
      const std::scoped_lock lock(shared_.mutex);
      if (frame.keep.empty()) frame.keep.assign(frame.rows, 1);
    }
    std::ranges::transform(fates, frame.keep.data() + block.rows.first,
                           [](std::uint8_t fate) { return fate == kKept; });
  }

  Shared& shared_;
  const std::vector<Variable>& variables_;
  Census* census_;
  Evaluator evaluator_;
  std::vector<Own> own_;
  std::array<std::size_t, 4> tally_{};

  // Of the current block.
  bool all_kept_ = true;  ///< if so, `fates_` is not filled in
  std::array<std::uint8_t, kBlockRows> fates_;
  std::array<std::int32_t, kBlockRows> codes_;
  std::vector<std::pair<std::size_t, const double*>> suspects_;
  std::array<const double*, 2> counts_{};  ///< the halves of `cbind` that may hold a zero
};

/// Makes the frames, with their numbers pointing into the source and into a cache to be filled.
void start_frames(Shared& shared) {
  const Plan& plan = shared.plan;
  const Stretch& stretch = shared.stretch;
  const auto holds_numbers = [&](std::size_t index) {
    return shared.options.care[index] != Care::skip && !plan.variables[index].is_factor();
  };
  std::size_t computed = 0;
  for (std::size_t index = 0; index < plan.variables.size(); ++index) {
    const Variable& variable = plan.variables[index];
    if (holds_numbers(index) && !variable.viewed) computed += variable.expression.width();
  }
  constexpr std::size_t kLine = 8;  // doubles in a cache line
  shared.stride = (stretch.rows + kLine) / kLine * kLine;
  const auto cache = computed > 0 ? allocate<double>(computed * shared.stride) : nullptr;
  shared.cache = cache.get();

  shared.frames.reserve(stretch.batches.size());
  for (const ReadBatch& batch : stretch.batches) {
    Frame& frame = shared.frames.emplace_back();
    frame.rows = batch.batch->rows;
    frame.first_row = batch.first_row;
    frame.numbers.resize(plan.layout.numbers);
    frame.factors.resize(plan.layout.levels.size());
    frame.owners = batch.batch->owners;
    if (cache) frame.owners.push_back(cache);
    std::size_t offset = batch.first_row - stretch.first_row;
    for (std::size_t index = 0; index < plan.variables.size(); ++index) {
      const Variable& variable = plan.variables[index];
      if (!holds_numbers(index)) continue;
      if (variable.viewed) {
        frame.numbers[variable.slot] = stretch.reader->column(batch, variable.expression.input);
        continue;
      }
      for (int column = 0; column < variable.expression.width(); ++column) {
        frame.numbers[variable.slot + column].values = shared.cache + offset;
        offset += shared.stride;
      }
    }
  }
}

void start_codes(Shared& shared) {
  shared.codes.resize(shared.plan.layout.levels.size());
  for (const Variable& variable : shared.plan.variables) {
    if (!variable.is_factor() || !variable.viewed) continue;
    auto& codes = shared.codes[variable.slot];
    for (const ReadBatch& batch : shared.stretch.batches) {
      const Dictionary& dictionary = *batch.dictionaries[variable.expression.input];
      const bool same = !codes.empty() && &codes.back()->dictionary == &dictionary;
      codes.push_back(same ? codes.back() : std::make_shared<SeenCodes>(dictionary));
    }
  }
}

void finish_codes(Shared& shared) {
  for (std::size_t index = 0; index < shared.plan.variables.size(); ++index) {
    const Variable& variable = shared.plan.variables[index];
    if (!variable.is_factor()) continue;
    KeyMap& keys = shared.options.census->variables[index].keys;
    auto& all = shared.codes[variable.slot];
    all.erase(std::unique(all.begin(), all.end()), all.end());
    for (const auto& codes : all) {
      for (std::size_t code = 0; code < codes->seen.size() && keys.size() <= kMostColumns; ++code) {
        if (codes->seen[code]) keys.add(codes->dictionary.keys[code]);
      }
    }
  }
}

}  // namespace

void carry(Wire& wire, Census::Findings& findings) {
  auto& [missing, irregular, keys] = findings;
  wire(missing, irregular, keys);
}

void carry(Wire& wire, Census& census) {
  RowCounts& rows = census.rows;
  wire(rows.kept, rows.incomplete, rows.weightless, rows.excluded, census.variables);
}

void merge(Census& total, const Census& part) {
  total.rows.kept += part.rows.kept;
  total.rows.incomplete += part.rows.incomplete;
  total.rows.weightless += part.rows.weightless;
  total.rows.excluded += part.rows.excluded;
  for (std::size_t index = 0; index < part.variables.size(); ++index) {
    auto& [missing, irregular, keys] = total.variables[index];
    missing |= part.variables[index].missing;
    irregular |= part.variables[index].irregular;
    if (keys.size() <= kMostColumns) keys.merge(part.variables[index].keys);
  }
}

std::vector<Frame> survey(const Plan& plan, const Stretch& stretch, const SurveyOptions& options) {
  Shared shared{plan, stretch, options};
  start_frames(shared);
  if (options.census != nullptr) start_codes(shared);
  stretch.reader->workers().for_each(stretch.tasks(), [&shared](std::size_t task) {
    Surveyor surveyor(shared);
    shared.stretch.for_task(task, [&](const Block& block) { surveyor.survey(block); });
    surveyor.finish();
  });
  if (options.census != nullptr) finish_codes(shared);
  return std::move(shared.frames);
}

}  // namespace linkfit::formula
