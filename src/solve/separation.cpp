#include "solve/separation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "linkfit/error.h"
#include "solve/components.h"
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

/// A level whose rows are all set aside is a direction of its own, so any other direction may give
/// it any value. One that moves all a factor's other levels alike, as the first level's does, takes
/// it along. It then leaves that level's rows alone, and the two are separate parts.
void take_along_free_levels(const Shape& shape, const Basis& basis,
                            std::vector<SparseVector>& directions) {
  std::vector<std::vector<int>> free(shape.groups.size());
  std::vector<std::ptrdiff_t> widths(shape.groups.size());
  for (const int column : basis.columns) ++widths[shape.group_of_column[column]];
  for (const SparseVector& direction : directions) {
    if (direction.size() == 1 && shape.is_indicator(direction[0].index))
      free[shape.group_of_column[direction[0].index]].push_back(direction[0].index);
  }
  for (SparseVector& direction : directions) {
    SparseVector more;
    for (auto first = direction.begin(); first != direction.end();) {
      const int group = shape.group_of_column[first->index];
      const auto end = std::find_if(first, direction.end(), [&](const Entry& entry) {
        return shape.group_of_column[entry.index] != group;
      });
      const auto alike = [&](const Entry& entry) {
        return std::abs(entry.value - first->value) < kUnmoved;
      };
      if (end - first > 1 && end - first + std::ssize(free[group]) == widths[group] &&
          std::all_of(first, end, alike)) {
        for (const int column : free[group]) more.push_back({column, first->value});
      }
      first = end;
    }
    direction.insert(direction.end(), more.begin(), more.end());
    consolidate(direction);
  }
}

/// A margin says nothing new if each direction in it raises a margin of its own the same way, as
/// in a row of two separated levels. It would only join their parts.
void drop_implied(int directions, std::vector<std::pair<SparseVector, double>>& margins) {
  std::vector<int> signs(directions);
  const auto sign_of = [](const Entry& move) { return move.value > 0 ? 1 : 2; };
  for (const auto& [moves, size] : margins) {
    if (moves.size() == 1) signs[moves[0].index] |= sign_of(moves[0]);
  }
  std::erase_if(margins, [&](const auto& margin) {
    const auto& [moves, size] = margin;
    return moves.size() > 1 && size >= 1 && std::ranges::all_of(moves, [&](const Entry& move) {
             return signs[move.index] == sign_of(move);
           });
  });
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
          "term "
          "that predicts them, or merge levels.");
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
  drop_implied(static_cast<int>(directions.size()), margins);
  Separation found;
  found.split(static_cast<int>(directions.size()), margins);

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
