// pool(): one level in place of a factor's rare ones.

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "formula/bounds.h"
#include "formula/levels.h"
#include "formula/sample.h"
#include "formula/transforms.h"

namespace linkfit::formula {
namespace {

/// Learns the levels that are common enough to keep, then the label of the rest, then the rest.
class Pool final : public Transform {
 public:
  Pool(const Expression& factor, double least, std::string other)
      : factor_(declared_like(factor)), least_(least), other_(std::move(other)) {}

  void apply(const double* x, std::size_t count, double* out, std::size_t /*stride*/,
             const Words& words) const override {
    std::transform(x, x + count, out, [&](double key) {
      if (std::isnan(key)) return key;
      const int level = index_.find(key, words);
      return level >= 0 && level < std::ssize(keys_) ? keys_[level] : keys_.back();
    });
  }
  [[nodiscard]] std::vector<double> level_order() const override { return keys_; }
  [[nodiscard]] bool learns() const override { return true; }
  [[nodiscard]] bool takes_unseen() const override { return true; }
  [[nodiscard]] bool has_seen(double x, const Words& words) const override {
    return index_.find(x, words) >= 0 || label_of(x, factor_.kind, words) == other_;
  }

  [[nodiscard]] Sql has_seen_in_sql(const Sql& x) const override {
    const Sql named = factor_.kind == Kind::text ? equal(x, Sql::text(other_)) : 0;
    return sql::any_of({LevelsSql(x, seen_, factor_).is_known(), named});
  }
  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind /*kind*/,
                                        const Words& /*words*/) const override {
    std::vector<std::pair<int, Sql>> kept;
    for (int level = 0; level + 1 < std::ssize(keys_); ++level)
      kept.emplace_back(level, Sql::text(seen_[level]));
    const LevelsSql levels(x, seen_, factor_);
    return {levels.look_up(kept, sql::choose({{levels.is_present(), Sql::text(other_)}}))};
  }

  [[nodiscard]] Learnt learn(const Sample& x) const override {
    const std::vector<double> keys = x.distinct(kMostColumns);
    if (keys.empty() || keys.size() > kMostColumns) {
      refuse("'{}' needs 1 to {} distinct values. Check the column that it reads.", name,
             kMostColumns);
    }
    const Labels levels = arrange_levels(name, x.expression(), keys, x.reader(), false);
    LevelIndex index;
    if (!index.assign(levels, factor_, false, x.reader().words())) return {};
    const std::vector<double> counts = x.counts(keys);
    std::vector<double> rows(levels.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (const int level = index.find(keys[i], x.reader().words()); level >= 0)
        rows[level] += counts[i];
    }
    Labels common;
    Labels rare{other_};
    for (std::size_t level = 0; level < levels.size(); ++level) {
      if (levels[level] != other_) (rows[level] < least_ ? rare : common).push_back(levels[level]);
    }
    if (common.empty()) {
      refuse("No level of '{}' has {} rows: the most is {}. Lower min.", name, least_,
             std::ranges::max(rows));
    }
    common.append_range(rare);
    return {{}, std::move(common)};
  }

  bool prepare(Words& words) override {
    seen_ = learnt.labels;
    const auto other = std::ranges::find(seen_, other_);
    if (other == seen_.end()) return false;
    for (auto label = seen_.begin(); label <= other; ++label) keys_.push_back(words.add(*label));
    seen_.erase(other);
    return index_.assign(seen_, factor_, false, words);
  }

 private:
  Expression factor_;
  double least_;
  std::string other_;
  Labels seen_;  ///< the levels that are kept, then those that are pooled
  LevelIndex index_;
  std::vector<double> keys_;  ///< of the levels that are kept, and of the pooled one
};

}  // namespace

std::shared_ptr<Transform> make_pool(const Expression& factor, double least, std::string other) {
  return std::make_shared<Pool>(factor, least, std::move(other));
}

}  // namespace linkfit::formula
