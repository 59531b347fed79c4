#include "solve/steering.h"

#include <cmath>

namespace linkfit {

Vector Steering::direction(const Probe& probe) const {
  Vector move = probe.sums.score;
  std::vector<double> shares(secants_.size());
  for (std::size_t i = secants_.size(); i-- > 0;) {
    shares[i] = secants_[i].move.dot(move) / secants_[i].move.dot(secants_[i].fall);
    move -= shares[i] * secants_[i].fall;
  }
  move = (held_ ? *held_ : probe.factor).solve(std::move(move));
  move *= share_;
  for (std::size_t i = 0; i < secants_.size(); ++i) {
    const Secant& secant = secants_[i];
    move += (shares[i] - (secant.fall.dot(move) / secant.move.dot(secant.fall))) * secant.move;
  }
  return move;
}

Vector Steering::direction_within(double radius, const Shape& shape, const Probe& probe) const {
  const Vector& score = probe.sums.score;
  Vector ridge = Vector::Zero(score.size());
  double squares = 0;
  for (int position = 0; position < score.size(); ++position) {
    const int k = shape.predictor_of(probe.point.basis->columns[position]);
    const double extent = probe.extent[position];
    if (!shape.predictors[k].unit_free || extent == 0) continue;
    ridge[position] = extent * extent;
    squares += std::pow(score[position] / extent, 2);
  }
  ridge *= share_ * std::sqrt(squares) / radius;
  return share_ * Factor(probe.information, {.ridge = ridge, .reflect = true}).solve(score);
}

void Steering::renew() {
  held_.reset();
  share_ = 1;
}

void Steering::hold(Probe& probe) {
  const bool sound = probe.factor.skipped().empty() && !probe.factor.indefinite();
  if (!held_ && sound) held_ = std::move(probe.factor);
}

void Steering::learn(Vector move, Vector fall_of_score) {
  constexpr std::size_t kMostSecants = 16;
  if (!(move.dot(fall_of_score) > 0)) return;
  if (secants_.size() == kMostSecants) secants_.erase(secants_.begin());
  secants_.push_back({std::move(move), std::move(fall_of_score)});
}

}  // namespace linkfit
