#include "sample/covariances.h"

#include <cmath>

namespace linkfit {

Covariances::Covariances(const mixed::GroupedRows& rows, const Beliefs& beliefs) {
  for (const GroupEffects& own : rows.effects)
    zeros_.emplace_back(Matrix::Zero(own.width(), own.width()));
  std::vector<double> start;
  for (const mixed::Triangle& own : rows.triangles) {
    const GroupEffects& effects = rows.effects[own.grouping];
    Term term{own, std::ssize(start),
              effects.coding.block(own.first, own.first, own.size, own.size)};
    for (const auto& [about, prior, given] : beliefs.spreads) {
      const mixed::Spread& spread = *about.spread;
      if (spread.grouping != own.grouping || spread.first < own.first ||
          spread.first >= own.first + own.size)
        continue;
      if (spread.is_correlation()) {
        term.eta = prior.shape;
      } else {
        term.deviations.push_back(prior);
      }
    }
    for (Index c = 0; c < own.size; ++c) {
      start.push_back(std::log(beliefs.units[effects.columns[own.first + c].predictor] / 2));
      start.resize(start.size() + c);
    }
    terms_.push_back(std::move(term));
  }
  start_ = Vector::Map(start.data(), std::ssize(start));
}

/// The priors are on the deviations s and correlations R of the user's own columns, whose
/// covariance is S = (coding root)(coding root)'. With w columns, S has the density prod p(s) s^-w
/// |R|^(eta - 1), and the Jacobian of S in the root is prod root(c, c)^(w - c).
double Covariances::Term::at(const Vector& numbers, Matrix& root) const {
  const Index width = triangle.size;
  root.setZero(width, width);
  const double* next = &numbers[first];
  double value = 0;
  for (Index c = 0; c < width; ++c) {
    const double log_length = *next++;
    double log_left = 0;  // of the row's length
    for (Index d = 0; d < c; ++d) {
      const double log_sech = -std::log(std::cosh(*next));
      root(c, d) = std::exp(log_length + log_left) * std::tanh(*next++);
      value += log_left + (2 * log_sech);
      log_left += log_sech;
    }
    root(c, c) = std::exp(log_length + log_left);
    value += (static_cast<double>(c + 1) * log_length) - log_left +
             ((static_cast<double>(width - c) + (2 * (eta - 1))) * (log_length + log_left));
  }
  for (Index c = 0; c < width; ++c) {
    const double deviation = coding.row(c).lazyProduct(root).norm();
    value += deviations[c].at(deviation).value -
             ((static_cast<double>(width) + (2 * (eta - 1))) * std::log(deviation));
  }
  return value;
}

double Covariances::at(const Vector& numbers, mixed::Roots& roots) const {
  roots = zeros_;
  double value = 0;
  Matrix root;
  for (const Term& term : terms_) {
    const auto [grouping, first, size] = term.triangle;
    value += term.at(numbers, root);
    roots[grouping].block(first, first, size, size) = root;
  }
  return value;
}

/// By differences, as no row enters. The sampler is exact whatever the error of a gradient.
Vector Covariances::slopes(Vector numbers, const mixed::Roots& slopes) const {
  constexpr double kStep = 1e-5;
  Vector result(size());
  Matrix above;
  Matrix below;
  for (const Term& term : terms_) {
    const auto [grouping, first, width] = term.triangle;
    for (Index j = term.first; j < term.first + (width * (width + 1) / 2); ++j) {
      const double here = numbers[j];
      numbers[j] = here + kStep;
      double rise = term.at(numbers, above);
      numbers[j] = here - kStep;
      rise -= term.at(numbers, below);
      numbers[j] = here;
      result[j] =
          (rise +
           slopes[grouping].block(first, first, width, width).cwiseProduct(above - below).sum()) /
          (2 * kStep);
    }
  }
  return result;
}

}  // namespace linkfit
