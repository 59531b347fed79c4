// Pairs of marginal means. Each is a difference on some scale, with the error of the delta method.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/effects.h"
#include "base/errors.h"
#include "base/probability.h"
#include "base/rounding.h"
#include "base/tukey.h"
#include "model/summary.h"
#include "model/wald.h"

namespace linkfit {
namespace {

constexpr double kMostPairs = 1e6;

struct Comparison {
  std::string name;
  std::string label;
  double (*scale)(double mean);
  double (*slope)(double mean);
  bool logged;
};

Comparison contrast_of(const ModelState& model, std::string name) {
  const Family::Traits& traits = model.family->traits();
  const std::string& link = model.family->link().name();
  const bool chances = traits.support.upper == 1 || traits.support.type == Support::Type::classes;
  if (name.empty() && link == "log") name = "ratio";
  if (name.empty() && link == "logit" && traits.link_gives_mean) name = "odds-ratio";
  if (name == "ratio")
    return {name, "Ratio", [](double m) { return std::log(m); }, [](double m) { return 1 / m; },
            true};
  if (name != "odds-ratio")
    return {"difference", "Difference", [](double m) { return m; }, [](double) { return 1.0; },
            false};
  if (!chances)
    refuse(
        "The means of this {} model are not chances, so they have no odds. Use --contrast ratio or "
        "difference.",
        traits.name);
  return {name, "Odds ratio", [](double m) { return std::log(m / (1 - m)); },
          [](double m) { return 1 / (m * (1 - m)); }, true};
}

struct Pair {
  const Mean* first;
  const Mean* second;
  double estimate;  ///< on the contrast's scale
  double error;
  double df;
  double multiple = kUndefined;
  double p_value = kUndefined;

  [[nodiscard]] double statistic() const { return estimate / error; }
};

std::vector<Pair> pairs_among(const ModelState& model, std::span<const Mean> means,
                              const Comparison& contrast) {
  std::vector<SparseVector> gradients;
  for (const Mean& mean : means) {
    for (Entry& entry : gradients.emplace_back(mean.gradient))
      entry.value *= contrast.slope(mean.value.fit);
  }
  const Matrix covariance = covariance_of(model, gradients);
  const auto df_of = [&](Index i, Index j) {
    if (model.doubts.empty()) return model.test_df();
    return model.test_df(to_sparse(to_dense(gradients[i], model.basis->size()) -
                                   to_dense(gradients[j], model.basis->size())));
  };
  std::vector<Pair> pairs;
  for (Index i = 0; i < std::ssize(means); ++i) {
    for (Index j = i + 1; j < std::ssize(means); ++j) {
      const double variance = covariance(i, i) + covariance(j, j) - (2 * covariance(i, j));
      const bool known = !std::isnan(means[i].value.std_error + means[j].value.std_error);
      pairs.push_back({&means[i], &means[j],
                       contrast.scale(means[i].value.fit) - contrast.scale(means[j].value.fit),
                       known ? std::sqrt(std::max(variance, 0.0)) : kUndefined, df_of(i, j)});
    }
  }
  return pairs;
}

/// Holm's steps have no intervals of their own, and take Bonferroni's.
void adjust(const Study& study, const std::string& method, double level, double means,
            std::vector<Pair>& pairs) {
  constexpr std::size_t kInTask = 16;

  std::vector<Pair*> tested;
  for (Pair& pair : pairs) {
    if (!std::isnan(pair.statistic())) tested.push_back(&pair);
  }
  const auto count = static_cast<double>(tested.size());
  const auto multiple_at = [&](double df) {
    if (method == "tukey") return tukey_multiple(1 - level, means, df);
    return interval_multiple(method == "holm" && count > 1 ? 1 - ((1 - level) / count) : level, df);
  };
  const double usual_df = study.model().test_df();
  const double usual = multiple_at(usual_df);
  study.workers().for_each(parts_for(tested.size(), kInTask), [&](std::size_t task) {
    for (std::size_t i = task * kInTask; i < std::min((task + 1) * kInTask, tested.size()); ++i) {
      const double df = tested[i]->df;
      tested[i]->multiple = df == usual_df ? usual : multiple_at(df);
      tested[i]->p_value =
          tukey_upper_tail(tested[i]->statistic(), method == "tukey" ? means : 2, df);
    }
  });
  if (method == "holm") adjust_by_holm(cells_of(tested, [](Pair* pair) { return &pair->p_value; }));
}

}  // namespace

void add_pairs(const Study& study, const std::vector<Mean>& means, std::size_t levels,
               const EffectsOptions& options, Result& result) {
  using Style = ResultColumn::Style;
  if (static_cast<double>(means.size() * (levels - 1)) / 2 > kMostPairs)
    refuse("{} means give over {:.0f} pairs. Leave out --pairs, or merge levels.", means.size(),
           kMostPairs);
  const Comparison contrast = contrast_of(study.model(), options.contrast);
  const std::string method = options.adjust.empty() ? "tukey" : options.adjust;
  std::vector<Pair> pairs;
  for (std::size_t first = 0; first < means.size(); first += levels) {
    const std::span family(&means[first], levels);
    std::vector<Pair> own = pairs_among(study.model(), family, contrast);
    const auto usable = std::ranges::count_if(
        family, [](const Mean& mean) { return !std::isnan(mean.value.std_error); });
    adjust(study, method, options.level, static_cast<double>(usable), own);
    std::ranges::move(own, std::back_inserter(pairs));
  }

  const auto shown = [&](double side) {
    return cells_of(pairs, [&](const Pair& pair) {
      const double value =
          side == 0 ? pair.estimate : pair.estimate + (side * pair.multiple * pair.error);
      return contrast.logged ? std::exp(value) : value;
    });
  };
  const auto [lower, upper] = limit_labels(options.level);
  std::string title =
      contrast.logged ? "Pairs, the first over the second" : "Pairs, the first less the second";
  if (method != "none")
    title += fmt::format(", adjusted by {}'s method", method == "holm" ? "Holm" : "Tukey");
  ResultTable table{"pairs", title, group_columns(cells_of(pairs, &Pair::first), options)};
  table.columns.insert(
      table.columns.end(),
      {{"first", "First", cells_of(pairs, [](const Pair& pair) { return pair.first->level; })},
       {"second", "Second", cells_of(pairs, [](const Pair& pair) { return pair.second->level; })},
       {"estimate", contrast.label, shown(0)},
       {"std_error", "Std. error",
        cells_of(pairs,
                 [&](const Pair& pair) {
                   return pair.error * (contrast.logged ? std::exp(pair.estimate) : 1);
                 })},
       {"lower", lower, shown(-1)},
       {"upper", upper, shown(1)},
       {"statistic", std::isinf(study.model().test_df()) ? "z" : "t",
        cells_of(pairs, &Pair::statistic), Style::statistic},
       {"p_value", "p-value", cells_of(pairs, &Pair::p_value), Style::p_value}});
  if (!study.model().doubts.empty())
    table.columns.insert(table.columns.end() - 2,
                         {"df", "df", cells_of(pairs, &Pair::df), Style::statistic});
  result.values.insert(result.values.end(), {{"contrast", contrast.name}, {"adjust", method}});
  result.tables.push_back(std::move(table));
}

}  // namespace linkfit
