#include "path/rule.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/errors.h"
#include "base/probability.h"
#include "formula/text.h"

namespace linkfit::net {
namespace {

struct ColumnRange {
  int first = 0;
  int size = 0;
};

/// The columns of terms and of single coefficients, by name. A term comes before a coefficient of
/// the same name.
class Directory {
 public:
  Directory(const Design& design, bool lenient)
      : layout_(design.layout().predictors[0]), lenient_(lenient) {
    const Outline outline = design.outline();
    for (const Outline::Term& term : outline.terms[0])
      add(term.name, {term.first, term.end - term.first});
    terms_ = names_.size();
    const int first = layout_.intercept ? 1 : 0;
    const auto size = static_cast<int>(layout_.column_names.size());
    for (int j = first; j < size; ++j) add(layout_.column_names[j], {j, 1});
    add(".", {first, size - first});
  }

  [[nodiscard]] ColumnRange find(std::string_view option, const std::string& name,
                                 bool terms_only = false) const {
    if (layout_.intercept && name == layout_.column_names[0])
      refuse("The intercept is always free, so {} cannot name it. Leave it out.", option);
    const std::size_t choices = terms_only ? terms_ : names_.size();
    if (const auto found = places_.find(name); found != places_.end() && found->second < choices)
      return ranges_[found->second];
    for (std::size_t i = 0; i < terms_; ++i) {  // a term is printed with R's spaces
      if (without_spaces(names_[i]) == without_spaces(name)) return ranges_[i];
    }
    if (lenient_) return {};
    refuse("The model has no term{} '{}' for {}. {}", terms_only ? "" : " or coefficient", name,
           option, suggest(name, std::span(names_).first(choices)));
  }

 private:
  static std::string without_spaces(std::string text) {
    std::erase(text, ' ');
    return text;
  }
  void add(const std::string& name, ColumnRange range) {
    if (!places_.emplace(name, names_.size()).second) return;
    names_.push_back(name);
    ranges_.push_back(range);
  }

  const PredictorLayout& layout_;
  bool lenient_;
  std::vector<std::string> names_;  ///< the terms first
  std::size_t terms_ = 0;
  std::vector<ColumnRange> ranges_;
  std::unordered_map<std::string, std::size_t> places_;
};

/// What stands before and after the last `sign`; nothing if there is none.
std::optional<std::pair<std::string, std::string>> parted_at(char sign, const std::string& text) {
  const std::size_t at = text.rfind(sign);
  if (at == std::string::npos) return std::nullopt;
  return std::pair(text.substr(0, at), text.substr(at + 1));
}

/// NaN if it is no number.
double number_in(const std::string& text, double if_empty) {
  return text.empty() ? if_empty : formula::parse_number(text).value_or(std::nan(""));
}

void read_factors(const ElasticNet& penalty, const Directory& directory, Rule& rule) {
  for (const std::string& text : penalty.penalty_factors) {
    const auto parts = parted_at('=', text);
    const double factor = parts ? number_in(parts->second, -1) : -1;
    if (!parts || !(factor >= 0 && std::isfinite(factor))) {
      refuse("'{}' is no --penalty-factor. Give a term and a number from 0, as in 'age=0.5'.",
             text);
    }
    const auto [first, size] = directory.find("--penalty-factor", parts->first);
    rule.factor.segment(first, size).setConstant(factor);
  }
  for (const std::string& name : penalty.unpenalized) {
    const auto [first, size] = directory.find("--unpenalized", name);
    rule.factor.segment(first, size).setZero();
  }
}

void read_bounds(const ElasticNet& penalty, const Directory& directory, Rule& rule) {
  for (const std::string& text : penalty.bounds) {
    const auto parts = parted_at('=', text);
    const auto ends = parts ? parted_at(':', parts->second) : std::nullopt;
    const double low = ends ? number_in(ends->first, -kInfinity) : kInfinity;
    const double high = ends ? number_in(ends->second, kInfinity) : -kInfinity;
    if (!parts || !(low <= high && low < kInfinity && high > -kInfinity)) {
      refuse(
          "'{}' is no --bound. Give a term, its least value and its greatest, as in 'age=-1:1' or "
          "'age=0:'.",
          text);
    }
    const auto [first, size] = directory.find("--bound", parts->first);
    rule.low.segment(first, size).setConstant(low);
    rule.high.segment(first, size).setConstant(high);
  }
}

void read_groups(const ElasticNet& penalty, const Directory& directory, Rule& rule) {
  for (const std::string& name : penalty.grouped) {
    const auto [first, size] = directory.find("--grouped", name, true);
    if (size < 2) continue;
    for (int j = first; j < first + size; ++j) {
      if (std::isinf(rule.low[j]) && std::isinf(rule.high[j]) &&
          rule.factor[j] == rule.factor[first])
        continue;
      refuse(
          "The coefficients of {} are penalised as one, so they take no bounds and must share a "
          "penalty factor. Leave out those, or --grouped.",
          name);
    }
    if (rule.factor[first] > 0) rule.run[first] = size;
  }
}

}  // namespace

void check_lambda(double lambda) {
  if (!(lambda >= 0 && std::isfinite(lambda)))
    refuse("--lambda cannot be {}. Give a number that is not negative.", lambda);
}

Rule::Rule(const ElasticNet& penalty, const Design& design, bool lenient)
    : l1_ratio(penalty.l1_ratio), standardize(penalty.standardize), tolerance(penalty.tolerance) {
  constexpr double kLeastTolerance = 1e-14;
  constexpr double kMostTolerance = 0.01;
  if (!(l1_ratio >= 0 && l1_ratio <= 1))
    refuse("--l1-ratio cannot be {}. Give a number from 0 (ridge) to 1 (the lasso).", l1_ratio);
  if (tolerance && !(*tolerance >= kLeastTolerance && *tolerance <= kMostTolerance))
    refuse("--tolerance cannot be {}. Give {} to {}.", *tolerance, kLeastTolerance, kMostTolerance);
  const PredictorLayout& layout = design.layout().predictors[0];
  const auto size = std::ssize(layout.column_names);
  factor.setOnes(size);
  if (layout.intercept) factor[0] = 0;
  low.setConstant(size, -kInfinity);
  high.setConstant(size, kInfinity);
  run.assign(size, 1);
  if (penalty.penalty_factors.empty() && penalty.unpenalized.empty() && penalty.bounds.empty() &&
      penalty.grouped.empty())
    return;
  const Directory directory(design, lenient);
  read_factors(penalty, directory, *this);
  read_bounds(penalty, directory, *this);
  read_groups(penalty, directory, *this);
}

}  // namespace linkfit::net
