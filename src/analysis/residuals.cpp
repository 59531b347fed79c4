#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "analysis/row_residuals.h"
#include "analysis/study.h"
#include "linkfit/analysis.h"
#include "model/rows.h"
#include "model/summary.h"
#include "pass/row_terms.h"
#include "pass/row_variance.h"

namespace linkfit {
namespace {

enum Quantities : std::uint8_t {
  kRow,
  kFitted,
  kLinear,
  kResponse,
  kPearson,
  kDeviance,
  kStandardized,
  kQuantile,
  kHat,
  kCook,
  kQuantities
};
using Cells = std::array<std::vector<double>, kQuantities>;

constexpr std::array<std::pair<const char*, const char*>, kQuantities> kNames{
    {{"row", "Row"},
     {"fitted", "Fitted"},
     {"linear_predictor", "Linear"},
     {"response", "Response"},
     {"pearson", "Pearson"},
     {"deviance", "Deviance"},
     {"standardized", "Standardized"},
     {"quantile", "Quantile"},
     {"hat", "Leverage"},
     {"cooks_distance", "Cook's"}}};

struct Moments {
  double observed;
  double mean;
  double variance;  ///< at dispersion 1
};

/// A class is judged as the yes/no outcome of its own coming up.
Moments moments_of(const Family& family, const Row& row, double y) {
  if (family.traits().support.type != Support::Type::classes)
    return {y, family.mean(row), family.variance(row)};
  const double chance = family.cdf(y, row) - family.cdf(y - 1, row);
  return {1, chance, chance * (1 - chance) / row.weight};
}

/// `places` has, for each row of the source, how many rows before it were fitted.
void fill(const Study& study, std::uint64_t seed, const std::vector<std::size_t>& places,
          Block& block, Cells& cells) {
  constexpr double kFarTail = 7;  // beyond which a distribution function has no digits left
  const Family& family = study.family();
  const Maximum& maximum = study.maximum();
  const Basis& basis = *maximum.point.basis;
  const double dispersion = study.estimates().dispersion;
  write_scores(family, block);
  const Vector deviances = deviance_residuals(family, block);
  const Vector leverages = row_leverages(block, family, maximum.covariance);
  // Without the row the coefficients move by about C s / (1 - leverage), whose length is Cook's.
  Vector pulls(block.rows());
  row_variances(block, maximum.covariance, {block.terms().score(0), kBlockStride}, pulls.data());

  std::vector<double> eta(family.size());
  const Responses& responses = block.responses();
  for (Index i = 0; i < pulls.size(); ++i) {
    for (std::size_t k = 0; k < eta.size(); ++k) eta[k] = block.eta()[k][i];
    const std::size_t source_row = block.source_row(i);
    const auto put = [&, at = places[source_row]](Quantities quantity, double value) {
      cells[quantity][at] = value;
    };
    const bool at_limit = !basis.limit.empty() && std::abs(block.drift()[0][i]) > basis.tie;
    auto [observed, mean, variance] = moments_of(family, {eta, block.weight(i)}, responses.y[i]);
    if (at_limit && std::abs(observed - mean) < 1e-12) mean = observed;
    const double hat = leverages[i] > 1 - 1e-10 ? 1 : leverages[i];
    const double rest = hat < 1 ? 1 - hat : kUndefined;
    const double deviance = at_limit && mean == observed ? 0 : deviances[i];
    put(kRow, static_cast<double>(source_row + 1));
    put(kFitted, mean);
    put(kLinear,
        at_limit ? std::copysign(std::numeric_limits<double>::infinity(), eta[0]) : eta[0]);
    put(kResponse, observed - mean);
    put(kPearson, observed == mean ? 0 : (observed - mean) / std::sqrt(variance));
    put(kDeviance, deviance);
    put(kStandardized, deviance / std::sqrt(dispersion * rest));
    put(kHat, hat);
    put(kCook, pulls[i] / std::pow(block.freq(i) * rest, 2) / (dispersion * maximum.rank()));

    Random random = random_stream(seed, source_row);
    const double quantile = place_of(family, block, i, eta, dispersion).residual(uniform(random));
    // So far out, the deviance residual is the same quantile to first order.
    const double far =
        std::copysign(std::max(std::abs(deviance) / std::sqrt(dispersion), kFarTail), quantile);
    put(kQuantile, quantile > kFarTail || std::isinf(quantile) ? far : quantile);
  }
}

}  // namespace

Result residuals(const Spec& spec, const Source& data, const ResidualsOptions& options,
                 const Control& control) {
  Spec own = by_likelihood(spec);
  own.ml = spec.ml;
  return residuals_of(Study(own, design_spec(spec), data, control).as_glm(), options);
}

Result residuals_of(const Study& study, const ResidualsOptions& options) {
  Result result = study.result();
  result.values.push_back(seed_value(options.seed));
  if (study.shape().coupled) {
    result.notes.push_back({"no_errors",
                            "With several absorbed factors of so many levels, the leverages and "
                            "the measures that rest on them are not known."});
  }
  std::vector<ResultColumn> own_columns;
  own_columns.reserve(kNames.size());
  for (const auto& [key, label] : kNames) own_columns.push_back({key, label, {}});
  own_columns[kRow].style = ResultColumn::Style::data;
  std::vector<ResultColumn> shown = kept_columns(study.data(), options.keep, own_columns);

  const std::vector<std::uint8_t> kept = study.fitting().learnt.frames.kept();
  std::vector<std::size_t> places(kept.size());
  std::exclusive_scan(kept.begin(), kept.end(), places.begin(), std::size_t{0});
  Cells cells;
  study.workers().for_each(
      cells.size(), [&](std::size_t j) { cells[j].resize(study.fitting().learnt.rows.kept); });
  study.workers().begin("Finding residuals", cells[0].size());
  study.fitting().view.pass.each_block(study.maximum().point, [&](Block& block) {
    fill(study, options.seed, places, block, cells);
    study.workers().advance(block.rows());
  });

  if (!study.family().traits().has_likelihood) {
    result.notes.push_back({"no_distribution",
                            "A quasi model has no distribution, and so no quantile residuals. Use "
                            "the standardized ones."});
  } else if (study.estimates().dispersion > 0 &&
             std::ranges::any_of(cells[kQuantile], [](double x) { return std::isnan(x); })) {
    result.notes.push_back({"no_distribution",
                            "A response or a number of trials that is not whole has no quantile "
                            "residual. Use the standardized one."});
  }
  if (study.family().traits().support.type == Support::Type::classes)
    result.heading.push_back({"Fitted", "the chance of the row's own class"});
  for (ResultColumn& column : shown) {
    std::visit(
        [&](auto& all) {
          std::remove_reference_t<decltype(all)> fitted;
          for (std::size_t row = 0; row < kept.size(); ++row) {
            if (kept[row] != 0) fitted.push_back(std::move(all[row]));
          }
          all = std::move(fitted);
        },
        column.cells);
  }
  for (std::size_t j = 0; j < cells.size(); ++j) own_columns[j].cells = std::move(cells[j]);
  own_columns.insert(own_columns.begin() + 1, std::make_move_iterator(shown.begin()),
                     std::make_move_iterator(shown.end()));
  result.tables.push_back({"rows", "", std::move(own_columns)});
  return result;
}

}  // namespace linkfit
