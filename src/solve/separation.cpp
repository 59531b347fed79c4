#include "solve/separation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "solve/conditioning.h"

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

/// The direction in model coordinates, where what centring leaves of a constant may be rounding.
SparseVector in_model(const Shape& shape, const Basis& basis, const SparseVector& direction) {
  const Vector scaled = to_dense(direction, shape.size());
  Vector model = basis.model_from_scaled(shape, scaled);
  const double shifts =
      scaled.cwiseProduct(basis.centre).cwiseProduct(basis.scale).cwiseAbs().sum();
  for (int column = 0; column < shape.size(); ++column) {
    if (shape.in_constant(column) && std::abs(model[column]) <= kUnmoved * shifts)
      model[column] = 0;
  }
  return to_sparse(model);
}

}  // namespace

void Separation::split(int directions,
                       const std::vector<std::pair<SparseVector, double>>& margins) {
  std::vector<int> parent(directions);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int index) {
    while (parent[index] != index) index = parent[index] = parent[parent[index]];
    return index;
  };
  for (const auto& [moves, size] : margins) {
    for (const Entry& move : moves) parent[root(move.index)] = root(moves[0].index);
  }
  struct Members {
    std::vector<int> directions;
    std::vector<std::size_t> margins;
  };
  std::map<int, Members> members;
  for (int index = 0; index < directions; ++index) members[root(index)].directions.push_back(index);
  for (std::size_t i = 0; i < margins.size(); ++i) {
    members[root(margins[i].first[0].index)].margins.push_back(i);
  }
  place_of_direction_.resize(directions);
  for (auto& [key, own] : members) {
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
  Separation found;
  found.split(
      static_cast<int>(directions.size()),
      problem.data.evaluate({.ask = Ask::open_margins, .basis = basis, .drift = drift}).margins);

  std::vector<SparseVector> free;
  Basis limit = *basis;
  limit.limit.clear();
  double least_margin = std::numeric_limits<double>::infinity();
  for (const auto& [own, cone] : found.parts_) {
    for (Index j = 0; j < cone.span().cols(); ++j)
      free.push_back(sum_of(directions, own, cone.span().col(j)));
    if (!cone.has_constraints()) continue;
    const SparseVector inside = sum_of(directions, own, cone.inside());
    limit.limit.insert(limit.limit.end(), inside.begin(), inside.end());
    least_margin = std::min(least_margin, cone.least_margin());
  }
  if (limit.limit.empty() || free.size() <= known) return std::nullopt;
  consolidate(limit.limit);
  limit.tie = least_margin / 1000;

  found.moves_of_column_.resize(shape.size());
  for (int index = 0; index < std::ssize(directions); ++index) {
    for (const auto [column, value] : in_model(shape, limit, directions[index])) {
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
