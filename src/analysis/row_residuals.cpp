#include "analysis/row_residuals.h"

#include <algorithm>
#include <cmath>

#include "base/buffer.h"
#include "base/probability.h"

namespace linkfit {
namespace {

using Role = Predictor::Role;

/// Each row's greatest value over the predictors of its mean and its zeros, by Newton's method.
void saturate(const Family& family, const Responses& rows, Predictors fitted, double* best) {
  constexpr int kMostSteps = 100;
  constexpr double kLongestStep = 3;
  const auto count = static_cast<Index>(rows.count);
  const auto size = static_cast<Index>(family.size());
  const auto memory = allocate<double>(rows.count * (1 + (size * (size + 5) / 2)));
  auto eta = Eigen::ArrayXXd::Map(memory.get(), count, size);
  double* const values = memory.get() + eta.size();
  const RowTerms terms{values, values + count, values + count + eta.size(), rows.count};
  for (Index k = 0; k < size; ++k) eta.col(k) = Eigen::ArrayXd::Map(fitted[k], count);

  Eigen::ArrayXXd reached = eta;
  Eigen::ArrayXXd step = Eigen::ArrayXXd::Zero(count, size);
  std::fill_n(best, count, -std::numeric_limits<double>::infinity());
  std::vector<bool> done(rows.count);
  for (int turn = 0; turn < kMostSteps && std::ranges::contains(done, false); ++turn) {
    family.terms(rows, {eta.data(), rows.count}, Curvature::observed, terms);
    for (Index i = 0; i < count; ++i) {
      if (done[i]) continue;
      if (terms.value[i] >= best[i]) {
        best[i] = terms.value[i];
        reached.row(i) = eta.row(i);
        double promised = 0;
        for (Index k = 0; k < size; ++k) {
          const Predictor& predictor = family.traits().predictors[k];
          const double score = terms.score(k)[i];
          const bool moves =
              (predictor.role == Role::main || predictor.role == Role::zero) && score != 0;
          step(i, k) = moves ? score / std::abs(terms.information(k, k)[i]) : 0;
          if (predictor.unit_free) step(i, k) = std::clamp(step(i, k), -kLongestStep, kLongestStep);
          promised += score * step(i, k);
        }
        done[i] = !(promised > 1e-12);
      } else {
        step.row(i) /= 2;
      }
      eta.row(i) = reached.row(i) + step.row(i);
    }
  }
}

}  // namespace

Vector deviance_residuals(const Family& family, const Block& block) {
  const Family::Traits& traits = family.traits();
  Vector best = Vector::Zero(static_cast<Index>(block.padded()));
  for (std::size_t first = 0; first < block.padded() && !traits.has_deviance; first += kFamilyRows)
    saturate(family, block.responses(first), {block.eta()[0] + first, kBlockStride},
             best.data() + first);

  const bool unordered = traits.support.type == Support::Type::classes && !traits.ordered;
  const bool falling = family.link().at(1).slope < 0;
  const bool has_zeros = traits.has(Role::zero);
  std::vector<double> eta(family.size());
  Vector residuals(block.rows());
  for (Index i = 0; i < residuals.size(); ++i) {
    double side = falling ? -block.terms().score(0)[i] : block.terms().score(0)[i];
    if (has_zeros) {
      for (std::size_t k = 0; k < eta.size(); ++k) eta[k] = block.eta()[k][i];
      side = block.responses().y[i] - family.mean({eta});
    }
    const double lost = 2 * (best[i] - block.terms().value[i]) / block.freq(i);
    residuals[i] = std::copysign(std::sqrt(std::max(lost, 0.0)), unordered ? 1 : side);
  }
  return residuals;
}

double Place::residual(double share) const {
  return std::isnan(low) ? low : normal_quantile(low + (share * (high - low)));
}

Place place_of(const Family& family, const Block& block, std::size_t i, std::span<const double> eta,
               double dispersion) {
  using Form = ResponseLayout::Form;
  if (!family.traits().has_likelihood || !(dispersion > 0)) return {};
  const Form form = block.plan().shape.layout->response.form;
  const Responses& responses = block.responses();
  const double y = responses.y[i];
  const Row row{eta, form == Form::pair ? responses.second[i] : block.weight(i), dispersion};
  const Support& support = family.traits().support;
  const double below = family.cdf(y, row);
  if (form == Form::survival && responses.second[i] == 0) return {below, 1};
  if (support.type == Support::Type::continuous) return {y == support.lower ? 0 : below, below};
  const double units = support.type == Support::Type::proportion ? row.weight : 1;
  if (std::abs((y * units) - std::round(y * units)) > 1e-7 || units != std::round(units)) return {};
  return {family.cdf(y - (1 / units), row), below};
}

}  // namespace linkfit
