#include "solve/separation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "linkfit/error.h"
#include "solve/components.h"
#include "solve/conditioning.h"
#include "solve/untangle.h"

namespace linkfit {
namespace {

constexpr double kUnmoved = 1e-9;

SparseVector sum_of(const std::vector<SparseVector>& all, const std::vector<int>& chosen,
                    const Vector& weights) {
  SparseVector sum;
  for (Index j = 0; j < weights.size(); ++j) {
    if (weights[j] == 0) continue;
    for (const auto [column, value] : all[chosen[j]]) sum.push_back({column, weights[j] * value});
  }
  consolidate(sum);
  std::erase_if(sum, [&](const Entry& entry) {
    return std::abs(entry.value) <= 1e-3 * kUnmoved * weights.cwiseAbs().maxCoeff();
  });
  return sum;
}

}  // namespace

void Separation::split(int directions,
                       const std::vector<std::pair<SparseVector, double>>& margins) {
  constexpr std::size_t kMostDirections = 10'000;  // of one part, which is dense
  Components sets(directions);
  for (const auto& [moves, size] : margins) {
    for (const Entry& move : moves) sets.join(move.index, moves[0].index);
  }
  struct Members {
    std::vector<int> directions;
    std::vector<std::size_t> margins;
  };
  std::map<int, Members> members;
  for (int index = 0; index < directions; ++index)
    members[sets.root(index)].directions.push_back(index);
  for (std::size_t i = 0; i < margins.size(); ++i) {
    members[sets.root(margins[i].first[0].index)].margins.push_back(i);
  }
  place_of_direction_.resize(directions);
  for (auto& [key, own] : members) {
    if (own.directions.size() > kMostDirections) {
      throw FitError(
          "Nearly all the rows are predicted perfectly, so no finite estimates exist. Drop the "
          "term that predicts them, or merge levels.");
    }
    for (int j = 0; j < std::ssize(own.directions); ++j) {
      place_of_direction_[own.directions[j]] = {static_cast<int>(parts_.size()), j};
    }
    Matrix constraints = Matrix::Zero(std::ssize(own.directions), std::ssize(own.margins));
    Vector sizes(constraints.cols());
    for (Index i = 0; i < constraints.cols(); ++i) {
      const auto& [moves, size] = margins[own.margins[i]];
      for (const auto [index, value] : moves)
        constraints(place_of_direction_[index].second, i) = value;
      sizes[i] = size;
    }
    parts_.push_back({std::move(own.directions), Cone(std::move(constraints), std::move(sizes))});
  }
}

std::optional<Separation> Separation::find(const Problem& problem, Probe& probe, const Step& step,
                                           bool take_step) {
  const Shape& shape = problem.shape;
  const Basis& old = *probe.point.basis;
  Vector point = old.scaled_from_solver(probe.point.coefficients);
  auto drift =
      std::make_shared<Drift>(Drift{to_sparse(point), to_sparse(old.scaled_from_solver(step.move)),
                                    std::min(step.reach, 1.0) / 50});
  auto basis = std::make_shared<Basis>(old);
  basis->use(shape, probe.identified);
  const auto known = static_cast<std::size_t>(basis->size() - old.size());

  drift->directions = null_space(problem, *basis, drift);
  const std::vector<SparseVector>& directions = drift->directions;
  if (directions.size() <= known) return std::nullopt;
  take_along_free_levels(shape, *basis, drift->directions);
  auto margins =
      problem.data.evaluate({.ask = Ask::open_margins, .basis = basis, .drift = drift}).margins;
  pin_opposed(directions.size(), margins);
  const OpenMargins outrun = take_outrun(shape, directions, margins);
  drop_implied(directions.size(), margins);
  Separation found;
  found.split(static_cast<int>(directions.size()), margins);

  std::vector<SparseVector> free;
  Basis limit = *basis;
  Vector speeds = Vector::Zero(std::ssize(directions));
  double least_margin = std::numeric_limits<double>::infinity();
  for (const auto& [own, cone] : found.parts_) {
    for (Index j = 0; j < cone.span().cols(); ++j)
      free.push_back(sum_of(directions, own, cone.span().col(j)));
    if (!cone.has_constraints()) continue;
    speeds(own) = cone.inside();
    least_margin = std::min(least_margin, cone.least_margin());
  }
  for (const auto& [moves, size] : outrun) {
    speeds[moves[0].index] += std::max(1 - dot(moves, speeds), 0.0) / moves[0].value;
    least_margin = std::min(least_margin, size);
  }
  limit.limit.clear();
  for (const auto& [own, cone] : found.parts_)
    limit.limit.append_range(sum_of(directions, own, speeds(own)));
  if (limit.limit.empty() || free.size() <= known) return std::nullopt;
  consolidate(limit.limit);
  limit.tie = least_margin / 1000;

  found.moves_of_column_.resize(shape.size());
  for (int index = 0; index < std::ssize(directions); ++index) {
    for (const auto [column, value] : limit.model_direction(shape, directions[index])) {
      found.moves_of_column_[column].push_back({index, value});
    }
  }
  if (take_step) point += to_dense(drift->step, point.size());
  probe.point = without(shape, free, std::move(limit), std::move(point));
  return found;
}

double Separation::fate_of(const SparseVector& model) {
  std::map<int, Vector> by_part;
  double largest = 0;
  for (const auto [column, weight] : model) {
    for (const auto [direction, value] : moves_of_column_[column]) {
      const auto [part, index] = place_of_direction_[direction];
      by_part.try_emplace(part, Vector::Zero(std::ssize(parts_[part].directions)))
          .first->second[index] += weight * value;
      largest = std::max(largest, std::abs(weight * value));
    }
  }
  double fate = 0;
  for (const auto& [part, moves] : by_part) {
    if (moves.norm() <= kUnmoved * largest) continue;
    const double sign = parts_[part].cone.sign_of(moves);
    if (sign != 0) fate += sign * std::numeric_limits<double>::infinity();  // opposites give NaN
  }
  return fate;
}

}  // namespace linkfit
