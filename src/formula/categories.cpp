// Transforms that make categories or read them: cut(), %in%, factor()'s options, as.numeric().

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "base/errors.h"
#include "formula/bounds.h"
#include "formula/levels.h"
#include "formula/sample.h"
#include "formula/text.h"
#include "formula/transforms.h"

namespace linkfit::formula {
namespace {

/// A transform to one column that leaves a NaN as it is. `Self::value` gives the others.
template <class Self>
class Lookup : public Transform {
 public:
  void apply(const double* x, std::size_t count, double* out, std::size_t /*stride*/,
             const Words& words) const final {
    for (std::size_t i = 0; i < count; ++i) {
      out[i] = std::isnan(x[i]) ? x[i] : static_cast<const Self*>(this)->value(x[i], words);
    }
  }

 private:
  friend Self;
  Lookup() = default;
};

std::vector<double> without_repeats(const std::vector<double>& keys) {
  KeyMap seen;
  std::vector<double> distinct;
  for (const double key : keys) {
    if (std::isnan(key) || seen.find(key) >= 0) continue;
    seen.add(key);
    distinct.push_back(key);
  }
  return distinct;
}

/// A binary search without branches, which rows in no order would mispredict.
template <class Before>
int count_before(const std::vector<double>& sorted, double x, Before before) {
  std::size_t first = 0;
  for (std::size_t size = sorted.size(); size > 1; size -= size / 2) {
    first += (size / 2) * static_cast<std::size_t>(before(sorted[first + (size / 2) - 1], x));
  }
  return static_cast<int>(first) + static_cast<int>(before(sorted[first], x));
}

/// Learns the breaks, unless they are given.
class Cut final : public Lookup<Cut> {
 public:
  explicit Cut(CutOptions options) : options_(std::move(options)) {}

  [[nodiscard]] double value(double x, const Words& /*words*/) const {
    const std::vector<double>& breaks = options_.breaks;
    int position = options_.right ? count_before(breaks, x, std::less{})
                                  : count_before(breaks, x, std::less_equal{});
    if (options_.include_lowest && x == breaks.front()) position = 1;
    if (options_.include_lowest && x == breaks.back()) position = options_.intervals;
    if (position < 1 || position > options_.intervals) return kMissing;
    return options_.numbered ? static_cast<double>(position) : options_.labels[position - 1];
  }
  [[nodiscard]] std::vector<double> level_order() const override {
    return without_repeats(options_.labels);
  }
  [[nodiscard]] bool learns() const override { return learns_; }

  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind /*kind*/,
                                        const Words& words) const override {
    const std::vector<double>& breaks = options_.breaks;
    const bool closed_below = !options_.right || options_.include_lowest;
    sql::Arms arms{{closed_below ? x < breaks[0] : x <= breaks[0], kMissing}};
    for (int k = 1; k <= options_.intervals; ++k) {
      const bool closed = options_.right || (options_.include_lowest && k == options_.intervals);
      arms.emplace_back(
          closed ? x <= breaks[k] : x < breaks[k],
          options_.numbered ? Sql(k) : literal_of(options_.labels[k - 1], Kind::text, words));
    }
    return {choose(std::move(arms))};
  }

  /// Equal steps, with the ends moved out by a thousandth of the range.
  [[nodiscard]] Learnt learn(const Sample& x) const override {
    const Sample::Extent extent = x.extent_for(name);
    const double range = extent.greatest - extent.least;
    if (range == 0) refuse("'{}' has only one value to cut. Remove the term.", name);
    std::vector<double> breaks(options_.intervals + 1);
    for (int k = 0; k < options_.intervals; ++k) {
      breaks[k] = extent.least + (k * (range / options_.intervals));
    }
    breaks.front() -= range / 1000;
    breaks.back() = extent.greatest + (range / 1000);
    return {breaks};
  }

  bool prepare(Words& words) override {
    std::vector<double>& breaks = options_.breaks;
    if (learns_) breaks = learnt.numbers;
    if (std::ssize(breaks) != options_.intervals + 1 ||
        std::ranges::adjacent_find(breaks, std::greater_equal{}) != breaks.end()) {
      return false;
    }
    if (options_.numbered || !options_.labels.empty()) return true;
    const Labels ends = printed_breaks();
    for (int k = 0; k < options_.intervals; ++k) {
      const bool closed_below = !options_.right || (options_.include_lowest && k == 0);
      const bool closed_above =
          options_.right || (options_.include_lowest && k + 1 == options_.intervals);
      options_.labels.push_back(words.add(fmt::format(
          "{}{},{}{}", closed_below ? '[' : '(', ends[k], ends[k + 1], closed_above ? ']' : ')')));
    }
    return true;
  }

 private:
  /// With as many digits as it takes to tell them apart. R puts a space before Inf.
  [[nodiscard]] Labels printed_breaks() const {
    for (int digits = options_.digits;; ++digits) {
      Labels ends;
      for (const double end : options_.breaks) {
        const char* infinite = end > 0 ? " Inf" : "-Inf";
        ends.push_back(std::isinf(end) ? infinite : fmt::format("{:.{}g}", end + 0.0, digits));
      }
      if (std::ranges::adjacent_find(ends) == ends.end()) return ends;
    }
  }

  CutOptions options_;
  bool learns_ = options_.breaks.empty();
};

class Membership final : public Transform {
 public:
  explicit Membership(const std::vector<double>& table)
      : has_missing_(std::ranges::any_of(table, is_missing)) {
    for (const double key : without_repeats(table)) table_.add(key);
  }
  /// As in R, a missing value is simply not in a table that lacks NA.
  void apply(const double* x, std::size_t count, double* out, std::size_t /*stride*/,
             const Words& /*words*/) const override {
    for (std::size_t i = 0; i < count; ++i) {
      if (std::isnan(x[i])) {
        out[i] = is_missing(x[i]) ? static_cast<double>(has_missing_) : x[i];
      } else {
        out[i] = static_cast<double>(table_.find(x[i]) >= 0);
      }
    }
  }

  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind kind,
                                        const Words& words) const override {
    std::vector<Sql> values;
    for (const double key : table_.keys()) values.push_back(literal_of(key, kind, words));
    return {Sql("coalesce(@0, @1)",
                {indicator(is_among(x, std::move(values))), has_missing_ ? 1.0 : 0.0})};
  }

 private:
  bool has_missing_;
  KeyMap table_;
};

class Recoding final : public Lookup<Recoding> {
 public:
  Recoding(const std::vector<double>& levels, std::vector<double> labels)
      : labels_(std::move(labels)) {
    for (int i = 0; i < std::ssize(levels); ++i) {
      if (!std::isnan(levels[i])) position_.add(levels[i], i);
    }
  }
  [[nodiscard]] double value(double x, const Words& /*words*/) const {
    const int position = position_.find(x);
    return position < 0 ? kMissing : labels_[position];
  }
  [[nodiscard]] std::vector<double> level_order() const override {
    return without_repeats(labels_);
  }

  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind kind,
                                        const Words& words) const override {
    sql::Arms arms;
    for (const double key : position_.keys())
      arms.emplace_back(literal_of(key, kind, words),
                        literal_of(value(key, words), Kind::text, words));
    return {look_up(x, std::move(arms))};
  }

 private:
  KeyMap position_;
  std::vector<double> labels_;
};

/// Learns a factor's levels, and gives their positions or, if there are `names`, new labels.
class LevelNumbers final : public Lookup<LevelNumbers> {
 public:
  LevelNumbers(const Expression& factor, Labels names)
      : factor_(declared_like(factor)), names_(std::move(names)) {}

  [[nodiscard]] double value(double x, const Words& words) const {
    const int level = index_.find(x, words);
    if (level < 0) return kUndefinedValue;
    return keys_.empty() ? level + 1 : keys_[level];
  }
  [[nodiscard]] std::vector<double> level_order() const override { return without_repeats(keys_); }
  [[nodiscard]] bool learns() const override { return true; }

  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind /*kind*/,
                                        const Words& words) const override {
    std::vector<std::pair<int, Sql>> values;
    values.reserve(learnt.labels.size());
    for (int level = 0; level < std::ssize(learnt.labels); ++level)
      values.emplace_back(level, keys_.empty() ? Sql(level + 1) : Sql::text(words[keys_[level]]));
    return {LevelsSql(x, learnt.labels, factor_).look_up(values)};
  }

  [[nodiscard]] Learnt learn(const Sample& x) const override {
    const Expression& factor = x.expression();
    std::vector<double> keys = x.distinct(kMostColumns);
    if (keys.empty() || keys.size() > kMostColumns) {
      refuse("'{}' needs 1 to {} distinct values. Check the column that it reads.", name,
             kMostColumns);
    }
    // A level without rows keeps its position, unless factor() was called to drop it.
    if (factor.op != Expression::Op::input || !factor.declared_factor) {
      std::vector<double> order = prescribed_order(factor, x.reader());
      std::sort(order.begin(), order.end());
      if (!order.empty()) keys = std::move(order);
    }
    Expression exact = factor;
    exact.declared_factor = true;
    Labels levels = arrange_levels(name, exact, std::move(keys), x.reader(), false);
    if (!names_fit(levels)) {
      refuse("'{}' gives {} labels for the {} levels {}. Give one label a level.", name,
             names_.size(), levels.size(), list_of(levels));
    }
    return {{}, std::move(levels)};
  }

  bool prepare(Words& words) override {
    const Labels& levels = learnt.labels;
    if (!names_fit(levels) || !index_.assign(levels, factor_, false, words)) return false;
    for (std::size_t i = 0; i < levels.size() && !names_.empty(); ++i) {
      const bool stem = names_.size() != levels.size();
      keys_.push_back(words.add(stem ? names_[0] + std::to_string(i + 1) : names_[i]));
    }
    return true;
  }

 private:
  [[nodiscard]] bool names_fit(const Labels& levels) const {
    return names_.size() <= 1 || names_.size() == levels.size();
  }

  Expression factor_;
  Labels names_;
  LevelIndex index_;
  std::vector<double> keys_;
};

class NumberParser final : public Lookup<NumberParser> {
 public:
  static double value(double x, const Words& words) {
    return parse_number(words[x]).value_or(kUndefinedValue);
  }
  /// To SQLite, a text is equal to a number only if it spells one.
  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind /*kind*/,
                                        const Words& /*words*/) const override {
    return {Sql(
        sql::Patterns{"CASE WHEN @0 ~ '^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,2})?$' "
                      "THEN CAST(@0 AS float8) END",
                      "CASE WHEN CAST(@0 AS REAL) = @0 THEN CAST(@0 AS REAL) END",
                      "nullif(TRY_CAST(@0 AS DOUBLE), 'NaN')"},
        {x})};
  }
};

/// Learns the code of a censored row.
class EventCoding final : public Lookup<EventCoding> {
 public:
  [[nodiscard]] double value(double x, const Words& /*words*/) const {
    return x - learnt.numbers[0];
  }
  [[nodiscard]] bool learns() const override { return true; }
  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind /*kind*/,
                                        const Words& /*words*/) const override {
    return {x - learnt.numbers[0]};
  }
  /// From all the rows, since a filter may leave only the 1s, which fit either coding.
  [[nodiscard]] Learnt learn(const Sample& x) const override {
    const auto [zeros, twos] = x.of_all_rows().sums([](Sample::Values codes, Sample::Values) {
      return Sample::Sums{static_cast<double>(std::ranges::count(codes, 0.0)),
                          static_cast<double>(std::ranges::count(codes, 2.0))};
    });
    return {{zeros == 0 && twos > 0 ? 1.0 : 0.0}};
  }
  bool prepare(Words& /*words*/) override {
    return learnt.numbers == std::vector{0.0} || learnt.numbers == std::vector{1.0};
  }
};

}  // namespace

std::shared_ptr<Transform> make_cut(CutOptions options) {
  return std::make_shared<Cut>(std::move(options));
}

std::shared_ptr<Transform> make_membership(const std::vector<double>& table) {
  return std::make_shared<Membership>(table);
}

std::shared_ptr<Transform> make_recoding(const std::vector<double>& levels,
                                         std::vector<double> labels) {
  return std::make_shared<Recoding>(levels, std::move(labels));
}

std::shared_ptr<Transform> make_level_numbers(const Expression& factor) {
  return make_relabelling(factor, {});
}

std::shared_ptr<Transform> make_relabelling(const Expression& factor, Labels names) {
  return std::make_shared<LevelNumbers>(factor, std::move(names));
}

std::shared_ptr<Transform> make_number_parser() { return std::make_shared<NumberParser>(); }

std::shared_ptr<Transform> make_event_coding() { return std::make_shared<EventCoding>(); }

}  // namespace linkfit::formula
