// Box and Cox: (y^lambda - 1) / lambda follows the linear model. With the Jacobian, the profile
// log-likelihood of lambda is -n/2 log(residual sum of squares) + (lambda - 1) sum log y.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "analysis/rowset.h"
#include "base/errors.h"
#include "base/probability.h"
#include "base/roots.h"
#include "base/rounding.h"
#include "linkfit/analysis.h"
#include "model/summary.h"
#include "solve/probe.h"

namespace linkfit {
namespace {

constexpr double kMostPower = 10;

class PowerProfile {
 public:
  explicit PowerProfile(const Study& study)
      : study_(study),
        rowset_(study, false),
        variant_(study, rowset_, study.workers()),
        logs_(Eigen::ArrayXd::Map(rowset_.y().data(), std::ssize(rowset_.y())).log()) {
    mean_log_ = (logs_ * Eigen::ArrayXd::Map(rowset_.freq().data(), logs_.size())).sum() /
                study.estimates().nobs;
    // With a constant in the model the unit of y is free, and this one keeps the digits.
    if (study.shape().predictors[0].layout->constant_columns > 0)
      logs_ -= std::exchange(mean_log_, 0);
  }

  /// The log-likelihood, less a constant.
  double at(double power) {
    constexpr Index kInTask = 1 << 15;
    auto y = Eigen::ArrayXd::Map(variant_.own_y().data(), logs_.size());
    study_.workers().for_each(parts_for(y.size(), kInTask), [&](std::size_t task) {
      const Index first = static_cast<Index>(task) * kInTask;
      const auto logs = logs_.segment(first, std::min(kInTask, y.size() - first));
      auto own = y.segment(first, logs.size());
      if (std::abs(power) * logs.abs().maxCoeff() > 0.1) {
        own = ((power * logs).exp() - 1) / power;
      } else {
        own = power == 0 ? logs.eval() : ((power * logs).expm1() / power).eval();
      }
    });
    const Maximum& maximum = study_.maximum();
    Probe probe({maximum.point.basis, Vector::Zero(maximum.point.basis->size())});
    probe.point.coefficients =
        maximum.factor.solve(probe.evaluate(variant_.problem(), {.ask = Ask::score}).score);
    const double squares = -2 * probe.evaluate(variant_.problem(), {.ask = Ask::value}).value;
    return study_.estimates().nobs * ((power * mean_log_) - (std::log(squares) / 2));
  }

  /// The powers that keep the squares of y within the range of doubles.
  [[nodiscard]] double most_power() const {
    return std::min(kMostPower, 300 / logs_.abs().maxCoeff());
  }

 private:
  const Study& study_;
  Rowset rowset_;
  Variant variant_;
  Eigen::ArrayXd logs_;
  double mean_log_;
};

void check(const Study& study) {
  const ResponseSummary& response = study.problem().response;
  const std::string& name = study.shape().layout->response.name;
  if (!study.model().is_linear()) {
    refuse(
        "boxcox looks for a scale on which a linear model holds, so it takes the gaussian family "
        "with the identity link. "
        "Leave out --family, --link and --dispersion. To weigh families against each other, use "
        "compare.");
  }
  if (!study.shape().predictors[0].layout->offsets.empty())
    refuse(
        "An offset is on the scale of the response, which boxcox changes. Make it a term, or leave "
        "it out.");
  if (response.least <= 0) {
    refuse(
        "The response {0} is {1} in row {2}, and only positive numbers have every power. Add a "
        "constant, as in I({0} + {3}), "
        "or use a family that takes such values.",
        name, response.least, response.least_row + 1, std::floor(-response.least) + 1);
  }
  if (study.estimates().df_residual < 2 || response.least == response.most)
    refuse("Too few rows vary to show the best power. Use more rows, or fewer terms.");
}

std::string advice(const std::string& name, double best, double lower, double upper) {
  if (lower <= 1 && upper >= 1) return "The response can stay as it is.";
  const std::array<std::pair<double, std::string_view>, 7> usual{{{0, "log({})"},
                                                                  {0.5, "sqrt({})"},
                                                                  {-1, "I(1/{})"},
                                                                  {2, "I({}^2)"},
                                                                  {-0.5, "I(1/sqrt({}))"},
                                                                  {1.0 / 3, "I({}^(1/3))"},
                                                                  {-2, "I(1/{}^2)"}}};
  for (const auto& [power, form] : usual) {
    if (lower <= power && power <= upper)
      return fmt::format("Use {} as the response.", fmt::format(fmt::runtime(form), name));
  }
  return fmt::format("Use I({}^{:.2g}) as the response.", name, best);
}

}  // namespace

Result boxcox(const Spec& spec, const Source& data, const BoxcoxOptions& options,
              const Control& control) {
  const double multiple = interval_multiple(options.level, kInfinity);
  const Study study(by_likelihood(spec), design_spec(spec), data, control);
  require_fixed(study, "boxcox",
                "Make the grouping an ordinary term for this, or compare the gaussian and "
                "lognormal families");
  check(study);
  PowerProfile profile(study);
  const double most = profile.most_power();
  double best = least_between([&](double power) { return -profile.at(power); }, -most, most, 14);

  // Comparing values gives only half their digits, and a step of Newton's gives the rest.
  constexpr double kStep = 1e-4;
  double top = profile.at(best);
  const double above = profile.at(best + kStep);
  const double below = profile.at(best - kStep);
  const double bend = ((2 * top) - above - below) / (kStep * kStep);
  const double step = (above - below) / (2 * kStep * bend);
  if (!(bend > 0 && std::abs(best + step) < most)) {
    throw FitError(
        fmt::format("No power between {0:.3g} and {1:.3g} is best: the response varies too little "
                    "beside its size for a power "
                    "to matter. Leave it as it is, or subtract a constant first.",
                    -most, most));
  }
  if (std::abs(step) < 10 * kStep) top = profile.at(best += step);

  // The root of the deviance is nearly a line, so few steps find where it crosses.
  const auto excess = [&](double power) {
    return std::sqrt(std::max(2 * (top - profile.at(power)), 0.0)) - multiple;
  };
  const auto limit = [&](double side) {
    for (double reach = 1.2 * multiple / std::sqrt(bend);; reach *= 2) {
      const double end = std::clamp(best + (side * reach), -most, most);
      const double found = root_between(excess, best, end);
      if (!std::isnan(found) || std::abs(end) == most)
        return std::isnan(found) ? side * kInfinity : found;
    }
  };
  const double lower = limit(-1);
  const double upper = limit(1);

  Result result = study.result();
  std::erase_if(result.notes, [](const Note& note) { return note.code == "perfect_fit"; });
  result.values.insert(
      result.values.end(),
      {{"lambda", best}, {"lower", lower}, {"upper", upper}, {"level", options.level}});
  const auto [lower_label, upper_label] = limit_labels(options.level);
  result.tables.push_back({"power",
                           "",
                           {{"lambda", "Best power", std::vector{best}},
                            {"lower", lower_label, std::vector{lower}},
                            {"upper", upper_label, std::vector{upper}}}});
  result.footing.push_back({"", advice(study.shape().layout->response.name, best, lower, upper)});
  return result;
}

}  // namespace linkfit
