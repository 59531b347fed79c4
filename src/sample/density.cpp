#include "sample/density.h"

#include <cmath>
#include <limits>

#include <ranges>
#include "linkfit/error.h"
#include "solve/ascent.h"
#include "solve/spectrum.h"

namespace linkfit {

using Want = mixed::Conditional::Want;

Landscape::Landscape(const ModelState& model, const Pass& pass, const mixed::GroupedRows* rows,
                     const Beliefs& beliefs, Vector start, Workers& workers)
    : model(model),
      pass(pass),
      rows(rows),
      beliefs(beliefs),
      layout(model),
      centre(std::move(start)) {
  constexpr int kMostRounds = 6;
  constexpr double kLongest = 3;
  constexpr double kLeastInformation = 1e-4;
  const Basis& basis = *model.basis;
  for (Index position = 0; position < basis.size() && model.family->traits().ordered; ++position) {
    if (model.shape.predictor_of(basis.columns[position]) > 0) rising.push_back(position);
  }
  double below = 0;
  for (const Index position : rising)
    centre[position] = std::log(centre[position] - std::exchange(below, centre[position]));
  if (rows != nullptr) {
    covariances.emplace(*rows, beliefs);
    centre.conservativeResize(layout.fixed() + covariances->size());
    centre.tail(covariances->size()) = covariances->start();
  }
  Vector limits = Vector::Constant(centre.size(), kLongest);
  for (Index position = 0; position < basis.size(); ++position)
    limits[position] *= beliefs.units[model.shape.predictor_of(basis.columns[position])];

  // The centring holds near the point that it was made at, so the two are found in turns.
  for (int round = 0; round < kMostRounds; ++round) {
    Matrix curvature = expand(workers);
    curvature.diagonal() += 1e-3 * limits.cwiseAbs2().cwiseInverse();
    Density density(*this, workers);
    try {
      const Summit summit = ascend(density, {centre, curvature, limits});
      const Vector move = summit.axes.triangularView<Eigen::Upper>().solve(summit.point - centre);
      centre = summit.point;
      axes = summit.axes * Spectrum(summit.information).mapped([&](double value) {
        return 1 / std::sqrt(std::max(value, kLeastInformation));
      });
      if (rows == nullptr || move.dot(summit.information * move) < 1) return;
    } catch (const FitError&) {
      // The mode may lie on a bound. The chains do without it, and are judged by how they mix.
      axes = Factor(BlockMatrix::of(std::move(curvature)), {.least_ratio = 0, .reflect = true})
                 .inverse_triangle()
                 .transpose();
      return;
    }
  }
}

Vector Landscape::fixed_of(const Vector& point) const {
  Vector fixed = point.head(layout.fixed());
  double below = 0;
  for (const Index position : rising) fixed[position] = below += std::exp(fixed[position]);
  return fixed;
}

/// Makes the centring at the centre, and returns a rough curvature of the head.
Matrix Landscape::expand(Workers& workers) {
  const Vector fixed = fixed_of(centre);
  const Index count = layout.coefficients;
  const double dispersion = layout.dispersion(fixed.data());
  Matrix curvature = beliefs.curvature(centre.size());
  if (layout.has_dispersion) curvature(count, count) += model.estimates.nobs / 2;
  if (rows == nullptr) {
    curvature.topLeftCorner(count, count) +=
        pass.plain(workers)
            .evaluate({.basis = model.basis, .coefficients = fixed.head(count)})
            .information.whole() /
        dispersion;
  } else {
    mixed::Conditional conditional(*rows, rows->y, pass.plain(workers), *model.family, model.basis,
                                   workers);
    mixed::Modes modes(*rows, conditional, *model.family, workers);
    mixed::Roots roots;
    covariances->at(centre.tail(covariances->size()), roots);
    for (Matrix& root : roots) root /= std::sqrt(dispersion);
    modes.coefficients = fixed.head(count);
    if (!modes.find(roots, {}, dispersion, 1e-3))
      throw FitError(
          "The random effects have no valid start. Try fewer random "
          "effects.");
    modes.eliminate(dispersion);
    centring.emplace(rows->structure, conditional, modes, roots);
    curvature.topLeftCorner(count, count) += modes.information / dispersion;
    curvature.bottomRightCorner(covariances->size(), covariances->size()) =
        covariances->curvature(centre.tail(covariances->size()));
  }
  if (rising.empty()) return curvature;
  Matrix jacobian = Matrix::Identity(centre.size(), centre.size());
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j)
      jacobian(rising[i], rising[j]) = std::exp(centre[rising[j]]);
  }
  return jacobian.transpose() * curvature * jacobian;
}

Density::Density(const Landscape& landscape, Workers& workers)
    : land_(landscape), pass_(landscape.pass.plain(workers)), constants_([this](double at) {
        return pass_.evaluate({.ask = Ask::constant, .log_dispersion = at}).constant;
      }) {
  const ModelState& model = land_.model;
  if (land_.rows != nullptr) {
    conditional_.emplace(*land_.rows, land_.rows->y, pass_.plain(workers), *model.family,
                         model.basis, workers);
    transport_.emplace(land_.rows->structure, *land_.centring);
  } else if (model.family->traits().quadratic) {
    at_centre_ = pass_.evaluate(
        {.basis = model.basis, .coefficients = land_.centre.head(land_.layout.coefficients)});
  }
}

double Density::place_effects(const Vector& point, const Vector& fixed) {
  const Index head = land_.centre.size();
  z_.setZero(land_.rows->structure.size());
  z_.head(point.size() - head) = point.tail(point.size() - head);
  const double prior =
      land_.covariances->at(point.segment(fixed.size(), head - fixed.size()), roots_);
  return prior + transport_->forward(fixed.head(land_.layout.coefficients),
                                     land_.layout.dispersion(fixed.data()), roots_, z_);
}

/// The value and its score at dispersion 1.
double Density::read_rows(const Vector& coefficients, Vector& score) {
  if (conditional_) {
    conditional_->move_to(coefficients, transport_->effects, Want::score);
    score = land_.model.family->traits().quadratic ? conditional_->fixed_score
                                                   : conditional_->project_scores();
    return conditional_->value;
  }
  if (at_centre_) {
    const Vector step = coefficients - land_.centre.head(coefficients.size());
    score = at_centre_->score - at_centre_->information.times(step);
    return at_centre_->value + (step.dot(at_centre_->score + score) / 2);
  }
  Sums sums =
      pass_.evaluate({.ask = Ask::score, .basis = land_.model.basis, .coefficients = coefficients});
  score = std::move(sums.score);
  return sums.value;
}

double Density::evaluate(const Vector& point, Vector& gradient) {
  const Index count = land_.layout.coefficients;
  const Index head = land_.centre.size();
  const Vector fixed = land_.fixed_of(point);
  const double dispersion = land_.layout.dispersion(fixed.data());
  gradient.setZero(point.size());
  double value = land_.beliefs.at(fixed, gradient);
  if (transport_) value += place_effects(point, fixed);
  if (!std::isfinite(value)) return value;

  Vector score;
  const double fit = read_rows(fixed.head(count), score) / dispersion;
  if (!std::isfinite(fit)) return fit;
  value += fit;
  gradient.head(count) += score / dispersion;
  if (land_.layout.has_dispersion) {
    const Taylor constant = constants_.at(fixed[count]);
    value += constant.value;
    gradient[count] += constant.slope - fit;
  }
  if (transport_) {
    const Transport::Slopes slopes =
        transport_->backward(dispersion, roots_, z_, conditional_->score / dispersion);
    gradient.head(count) += slopes.coefficients;
    if (land_.layout.has_dispersion) gradient[count] += slopes.log_dispersion;
    gradient.segment(fixed.size(), head - fixed.size()) =
        land_.covariances->slopes(point.segment(fixed.size(), head - fixed.size()), slopes.roots);
    gradient.tail(point.size() - head) = slopes.z.head(point.size() - head);
  }
  double above = 0;
  for (const Index position : std::views::reverse(land_.rising)) {
    above += gradient[position];
    gradient[position] = (above * std::exp(point[position])) + 1;
    value += point[position];
  }
  return value;
}

Vector Density::draw_at(const Vector& point) {
  const DrawLayout& layout = land_.layout;
  const Vector fixed = land_.fixed_of(point);
  Vector draw(layout.size);
  draw.head(fixed.size()) = fixed;
  if (!transport_) return draw;
  place_effects(point, fixed);
  for (std::size_t g = 0; g < roots_.size(); ++g)
    draw.segment(layout.roots[g], roots_[g].size()) = roots_[g].reshaped();
  draw.tail(z_.size()) = transport_->effects;
  return draw;
}

}  // namespace linkfit
