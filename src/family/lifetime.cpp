#include "family/lifetime.h"

#include <cmath>

namespace linkfit {
namespace {

Family::Traits traits_of(const FamilyOptions& options, bool with_shape) {
  Family::Traits traits{.name = options.name,
                        .support = Support::positive(),
                        .predictors = {options.mean(), options.log_of("scale")},
                        .reports_observed = true,
                        .link_gives_mean = false,
                        .takes_censoring = true};
  if (with_shape) {
    traits.predictors.push_back({.role = Predictor::Role::constant,
                                 .key = "shape",
                                 .transform = Predictor::Transform::none});
  }
  return traits;
}

}  // namespace

Lifetime::Lifetime(const FamilyOptions& options, bool with_shape)
    : Family(traits_of(options, with_shape), options.link) {}

/// Least squares on log y, and the scale of the lognormal with the response's variance.
Start Lifetime::start(const ResponseSummary& response) const {
  const double spread = std::log1p(response.variance() / (response.mean * response.mean));
  Start start{{std::log(response.mean), spread > 0 ? std::log(spread) / 2 : 0}, response.mean, 1};
  start.predictors.resize(size());
  return start;
}

void Lifetime::margins(double y, double second, std::span<const double> eta,
                       std::vector<Margin>& out) const {
  if (second == 0) {
    out.push_back(Margin::of(0, 1, Margin::State::open));
  } else {
    Family::margins(y, second, eta, out);
  }
}

void Lifetime::to_limit(std::span<const double> drift, double tie, std::span<double> eta) const {
  constexpr double kFar = 1e4;  // it is divided by the scale
  if (std::abs(drift[0]) > tie) eta[0] = std::copysign(kFar, drift[0]);
}

double Lifetime::moment(double order, const Row& row) const {
  return std::exp((order * row.eta[0]) + error_cumulant(order * std::exp(row.eta[1]), row));
}

double Lifetime::variance(const Row& row) const {
  const double second = moment(2, row);
  return std::isinf(second) ? second : second - (mean(row) * mean(row));
}

double Lifetime::cdf(double y, const Row& row) const {
  return y <= 0 ? 0 : error_cdf((std::log(y) - row.eta[0]) * std::exp(-row.eta[1]), row);
}

double Lifetime::quantile(double p, const Row& row) const {
  return std::exp(row.eta[0] + (std::exp(row.eta[1]) * error_quantile(p, row)));
}

double Lifetime::draw(const Row& row, Random& random) const {
  return quantile(uniform(random), row);
}

std::vector<Quantity> Lifetime::quantities() const {
  return {{"quantile", "the quantile", false,
           [this](const Row& row, double p) { return quantile(p, row); }}};
}

}  // namespace linkfit
