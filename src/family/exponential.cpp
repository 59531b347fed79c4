#include "family/exponential.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace linkfit {

Family::Traits ExponentialFamily::usual(const FamilyOptions& options, Support support,
                                        Dispersion dispersion, std::string_view canonical_link) {
  const bool quasi = options.name.starts_with("quasi");
  const bool canonical = options.link->name() == canonical_link;
  return {.name = options.name,
          .support = support,
          .predictors = {options.mean()},
          .dispersion = quasi ? Dispersion::pearson : dispersion,
          .has_likelihood = !quasi,
          .has_deviance = true,
          .reports_observed = canonical,
          .quadratic = canonical && canonical_link == "identity",
          .weights_are_precisions = dispersion == Dispersion::pearson};
}

double interior_mean(const ResponseSummary& response, const Support& support, const Link& link) {
  const double half_a_row = 0.5 / (response.weight + 1);
  double mean = response.mean;
  if (mean <= support.lower) mean = support.lower + half_a_row;
  if (mean >= support.upper) mean = support.upper - half_a_row;
  if (std::isfinite(link.predictor(mean))) return mean;
  const double size = std::hypot(mean, std::sqrt(response.variance()));
  return std::isfinite(link.predictor(size)) ? size : 0.5;
}

Start ExponentialFamily::start(const ResponseSummary& response) const {
  const Support& support = traits().support;
  const double mean = interior_mean(response, support, link());
  double trust = 0.5;
  if (support.type != Support::Type::continuous) {
    // The share of the response's variance that chance doesn't explain, as in empirical Bayes.
    const double chance = unit_variance(mean) * response.count / response.weight;
    trust = 1 - (chance / response.variance());
    if (!(trust > 0.3) || response.is_yes_no()) trust = 0;
    // A guess must not be jammed against a bound that the link can reach.
    if (support.type == Support::Type::proportion || !link().traits().unit_free)
      trust = std::min(trust, 0.9);
  }
  Start start{{link().predictor(mean)}, mean, trust};
  if (!traits().reports_observed && !looks_concave(response, start.predictors[0])) {
    for (const double other : {0.0, 0.5, 0.9, 0.999}) {
      if (other != trust) start.alternatives.push_back({start.predictors, mean, other});
    }
  }
  return start;
}

/// Tries the least and the greatest response at predictors far to either side of `eta`.
bool ExponentialFamily::looks_concave(const ResponseSummary& response, double eta) const {
  using Values = std::array<double, kRowMultiple>;
  Values y;
  Values etas;
  for (std::size_t i = 0; i < kRowMultiple; ++i) {
    const double shift = static_cast<double>(i - (i % 2)) - 7;
    y[i] = i % 2 == 0 ? response.least : response.most;
    etas[i] = link().traits().unit_free ? eta + shift : eta * std::exp(shift / 2);
  }
  Values value;
  Values score;
  Values information;
  terms({kRowMultiple, y.data()}, {etas.data()}, Curvature::observed,
        {value.data(), score.data(), information.data()});
  for (std::size_t i = 0; i < kRowMultiple; ++i) {
    const double unit = link().traits().unit_free ? 1 : std::abs(etas[i]);
    if (information[i] * unit < -1e-8 * std::abs(score[i])) return false;
  }
  return true;
}

Family::Guess ExponentialFamily::guess(double mu) const {
  const double eta = link().predictor(mu);
  const double slope = link().at(eta).slope;
  return {eta, slope * slope / unit_variance(mu)};
}

Margin margin_of_mean(const Link& link, double y) {
  const Link::Traits& ends = link.traits();
  const bool rises = ends.high_limit > ends.low_limit;
  if (y <= ends.low_limit) return Margin::of(0, -1, Margin::State::open);
  if (rises ? y >= ends.high_limit : y <= ends.high_limit) {
    return Margin::of(0, 1, Margin::State::open);
  }
  return Margin::of(0);
}

void ExponentialFamily::margins(double y, double /*second*/, std::span<const double> eta,
                                std::vector<Margin>& out) const {
  Margin margin = margin_of_mean(link(), y);
  // Where y can lie beyond the link's limit, rows that do can drag others there with them.
  const Link::Traits& ends = link().traits();
  if (margin.state == Margin::State::pinned && std::isinf(traits().support.lower)) {
    const double mu = mean({eta});
    for (const auto& [limit, sign] :
         {std::pair(ends.low_limit, -1), std::pair(ends.high_limit, 1)}) {
      if (std::abs(mu - limit) < std::exp(-kSpent) * std::abs(y - limit))
        margin = Margin::of(0, sign, Margin::State::spent);
    }
  }
  out.push_back(margin);
}

}  // namespace linkfit
