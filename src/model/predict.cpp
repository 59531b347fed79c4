#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/errors.h"
#include "model/rows.h"
#include "pass/row_variance.h"

namespace linkfit {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Prediction {
  double fit = kUndefined;
  double std_error = kUndefined;
  double lower = kUndefined;
  double upper = kUndefined;
};

/// The interval is made on the link scale. An end that leaves the link's domain, or the means that
/// the family allows, stops at the edge.
Prediction to_response(const Family& family, const Prediction& link) {
  const auto [mean, slope] = family.link().at(link.fit);
  Prediction response{mean, std::abs(slope) * link.std_error, family.link().at(link.lower).mean,
                      family.link().at(link.upper).mean};
  if (slope < 0) std::swap(response.lower, response.upper);
  const Support& support = family.traits().support;
  if (!support.holds(mean) || std::isnan(link.std_error)) return response;
  response.lower = response.lower <= mean ? std::max(response.lower, support.lower) : support.lower;
  response.upper = response.upper >= mean ? std::min(response.upper, support.upper) : support.upper;
  return response;
}

Prediction at_limit(const Link& link, double sign, bool on_link_scale) {
  if (on_link_scale) return {sign * kInfinity};
  const double limit = sign > 0 ? link.traits().high_limit : link.traits().low_limit;
  return {std::isnan(limit) ? link.at(sign * kInfinity).mean : limit};
}

}  // namespace

Result Model::predict(const Source& data, const PredictOptions& options,
                      const Control& control) const {
  const ModelState& model = *state_;
  const Family& family = *model.family;
  const std::vector<std::string> types{"response", "link"};
  if (std::ranges::count(types, options.type) == 0) {
    refuse("There is no prediction of type '{}'. {}", options.type, suggest(options.type, types));
  }
  const bool on_link_scale = options.type == "link";
  const double multiple = interval_multiple(options.level, model.test_df());

  const std::size_t rows = count_rows(data);
  std::array<std::vector<double>, 4> cells;
  cells.fill(std::vector<double>(rows, kUndefined));
  std::atomic<std::size_t> outside = 0;
  Result result;
  result.notes = visit_rows(model, data, rows, control, [&](ModelRows& own) {
    const Block& block = own.block();
    const RowTerms spare = block.terms();
    std::fill_n(spare.score(0), block.rows(), 1.0);
    row_variances(block, model.covariance, {spare.score(0), spare.stride}, spare.value);
    for (std::size_t i = 0; i < block.rows(); ++i) {
      if (!own.estimable(i)) continue;
      const double eta = block.eta()[0][i];
      const double error = std::sqrt(model.estimates.dispersion * std::max(spare.value[i], 0.0));
      Prediction row{eta, error, eta - (multiple * error), eta + (multiple * error)};
      if (own.at_limit(i)) {
        row = at_limit(family.link(), std::copysign(1, eta), on_link_scale);
      } else if (!on_link_scale) {
        row = to_response(family, row);
        const Support& support = family.traits().support;
        if (!(row.fit >= support.lower && row.fit <= support.upper)) ++outside;
      }
      const std::size_t at = block.source_row(i);
      std::tie(cells[0][at], cells[1][at], cells[2][at], cells[3][at]) =
          std::tuple(row.fit, row.std_error, row.lower, row.upper);
    }
  });
  if (outside > 0) {
    result.notes.push_back(
        {"out_of_range",
         fmt::format("For {} of the rows the {} link gives a mean that the {} family "
                     "cannot have. The model does not reach that far.",
                     outside.load(), family.link().name(), family.traits().name)});
  }

  const double percent = 100 * options.level;
  std::vector<ResultColumn> own;
  own.push_back({"fit", "Fit", std::move(cells[0])});
  own.push_back({"std_error", "Std. error", std::move(cells[1])});
  own.push_back({"lower", fmt::format("Lower {:g}%", percent), std::move(cells[2])});
  own.push_back({"upper", fmt::format("Upper {:g}%", percent), std::move(cells[3])});
  std::vector<ResultColumn> columns = kept_columns(data, options.keep, own);
  std::ranges::move(own, std::back_inserter(columns));
  result.tables.push_back({"rows", "", std::move(columns)});

  const std::string& name = model.design.layout().response.name;
  std::string what = model.success.empty()
                         ? fmt::format("the mean of {}", name)
                         : fmt::format("the chance that {} is {}", name, model.success);
  if (on_link_scale) what += fmt::format(", on the {} scale", family.link().name());
  result.heading = {{"Predicted", what}};
  result.values = {{"type", options.type}, {"level", options.level}};
  return result;
}

}  // namespace linkfit
