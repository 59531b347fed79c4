#pragma once

#include "mixed/grouped.h"

namespace linkfit::mixed {

/// The likelihood of the rows given the coefficients and the random effects, at dispersion 1, with
/// its derivatives in both. That of a linear model is quadratic, and so follows from one reading.
class Conditional {
 public:
  enum class Want : std::uint8_t {
    score,  ///< `value` and `score`
    gram,
    fixed,  ///< all the members
  };

  /// The arguments must outlive it. `y` stands in for the rows' own.
  Conditional(const GroupedRows& rows, const Vector& y, Pass pass, const Family& family,
              BasisPtr basis, Workers& workers);

  /// The value is not finite where the model is not valid.
  void move_to(const Vector& coefficients, const Vector& effects, Want want);
  /// A gram that curves down, where the likelihood does not.
  [[nodiscard]] Vector concave_gram() const;
  /// X'score.
  [[nodiscard]] Vector project_scores() { return project(terms_.rightCols(terms_.cols() - 1)); }
  [[nodiscard]] Taylor constant(double log_dispersion) {
    return pass_.evaluate({.ask = Ask::constant, .log_dispersion = log_dispersion}).constant;
  }
  /// The most that a unit of each coefficient moves a predictor, and the rows' mean information.
  [[nodiscard]] const Vector& extent() const { return extent_; }
  [[nodiscard]] double usual_information(std::size_t k) const {
    return usual_[static_cast<Index>(k)];
  }

  // The gradient of Laplace's approximation is X'r for a *residual* r, made in these steps.

  /// Starts it at the derivative of -log|information| / 2 in each row's predictors, which goes
  /// through W, and returns Z' of that. Then adds `share` of the scores. `covariance` is the gram
  /// of the effects' posterior, and `extra` more of the first predictor's variance, or empty.
  Vector tilt(const Vector& covariance, const Vector& extra, double share);
  /// Adds the scores at other effects, times a weight for each level of the one grouping.
  void add_scores(const Vector& effects, const Vector& weights);
  /// Takes off WZ `move`, and returns X'r.
  Vector project_residual(const Vector& move);

  /// At other effects of the one grouping: each level's value, and its score.
  [[nodiscard]] std::pair<Vector, Vector> by_level(const Vector& effects) const;
  /// What a step of the coefficients and effects does to each row's first predictor.
  [[nodiscard]] Vector response_to(const Vector& step, const Vector& effects);

  double value = 0;
  Vector score;  ///< Z'score
  Vector gram;   ///< Z'WZ
  Vector fixed_score;
  Matrix fixed_information;  ///< X'WX
  Matrix cross;              ///< X'WZ

 private:
  class Room;
  void read(const Vector& coefficients, const Vector& effects, Want want);
  void add_fixed_sums();
  void predict(const Vector& coefficients, Matrix& eta);
  Vector project(const Eigen::Ref<const Matrix>& values);
  [[nodiscard]] RowTerms terms_at(Index row) const;
  void add_tilt(Span span, std::size_t k, Room& room, const RowTerms& variances);

  const GroupedRows& rows_;
  const Vector& y_;
  Pass pass_;
  const Family& family_;
  BasisPtr basis_;
  Workers& workers_;

  /// Where the rows were last read, with the sums found there.
  struct Reading {
    Vector coefficients;
    Vector effects;
    double value = 0;
    Vector score;
    Vector fixed_score;
  } read_;
  Matrix eta_;    ///< without the random effects
  Matrix terms_;  ///< as `RowTerms`
  Matrix residual_;
  Vector extent_;
  Vector usual_;
};

}  // namespace linkfit::mixed
