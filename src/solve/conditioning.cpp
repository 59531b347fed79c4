#include "solve/conditioning.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "solve/factor.h"

namespace linkfit {
namespace {

/// A column is aliased if changing the data by this share would make it depend on the others. That
/// is a few hundred roundings, and a thousandth of what tells NIST's Filip from singular.
constexpr double kDataRounding = 1e-13;
/// An entry of a direction that is this small beside the largest is rounding.
constexpr double kNegligible = 1e-10;

/// A blend holds columns of one predictor, so what joins two predictors is left out.
BlockMatrix within_predictors(const Shape& shape, const Basis& basis, BlockMatrix information) {
  if (shape.predictors.size() == 1) return information;
  for (int i = basis.diagonal; i < basis.size(); ++i) {
    const int predictor = shape.predictor_of(basis.columns[i]);
    for (int j = 0; j < i; ++j) {
      if (shape.predictor_of(basis.columns[j]) != predictor) information.at(i, j) = 0;
    }
  }
  return information;
}

/// The skipped positions, and those whose pivot is large only because an earlier one was small: its
/// rounding error grows with the squared length of its row of the inverse factor.
std::vector<int> weak_positions(const Factor& factor, const BlockMatrix& information) {
  std::vector<int> weak = factor.skipped();
  const Vector growth = factor.inverse_triangle().cwiseAbs2() * information.dense.diagonal();
  for (Index j = 0; j < growth.size(); ++j) {
    if (growth[j] * kWeakPivot > 1)
      weak.push_back(static_cast<int>(information.diagonal.size() + j));
  }
  std::ranges::sort(weak);
  return weak;
}

void set_blend(Basis& basis, int position, const Vector& scaled) {
  auto blend = std::ranges::lower_bound(basis.blends, position, {}, &Basis::Blend::position);
  if (blend == basis.blends.end() || blend->position != position) {
    blend = basis.blends.insert(blend, {position, {}});
  }
  blend->scaled = to_sparse(scaled);
}

/// With unit weights the cross-products of indicators are exact, so a combination of them with
/// whole weights can be shown to vanish without a further pass. That settles nested factors and
/// empty cells, however many there are.
bool vanishes_exactly(const Shape& shape, const Basis& basis, const BlockMatrix& information,
                      Vector& weights) {
  const Vector whole = weights.array().round();
  const SparseVector sparse = to_sparse(whole);
  const auto plain_indicator = [&](const Entry& entry) {
    return shape.is_indicator(basis.columns[entry.index]) &&
           !std::ranges::binary_search(basis.blends, entry.index, {}, &Basis::Blend::position);
  };
  if (!std::ranges::all_of(sparse, plain_indicator) || information.quadratic_form(sparse) != 0) {
    return false;
  }
  weights = whole;
  return true;
}

SparseVector pruned(const Vector& scaled, double negligible = kNegligible) {
  const double largest = scaled.cwiseAbs().maxCoeff();
  return to_sparse((scaled.array().abs() > negligible * largest).select(scaled / largest, 0));
}

/// The length of each column before centring, on which its rounding error depends.
Vector uncentred_norms(const Shape& shape, const Basis& basis, const Sums& sums) {
  Vector norms = Vector::Zero(shape.size());
  for (int position = 0; position < basis.size(); ++position) {
    const int column = basis.columns[position];
    norms[column] = std::sqrt(sums.information.at(position, position)) +
                    (std::abs(basis.centre[column] * basis.scale[column]) *
                     std::sqrt(sums.weight[shape.predictor_of(column)]));
  }
  return norms;
}

/// For each position, the sum of squares that rounding in the data could leave in its column.
Vector rounding_floors(const Basis& basis, const Vector& norms) {
  Vector size = norms(basis.columns);
  for (const Basis::Blend& blend : basis.blends) {
    size[blend.position] = to_dense(blend.scaled, norms.size()).cwiseAbs().dot(norms);
  }
  return (kDataRounding * size).cwiseAbs2();
}

void remove_positions(Basis& basis, const std::vector<int>& positions) {
  const auto removed = [&](int position) {
    return std::ranges::binary_search(positions, position);
  };
  const auto moved = [&](int position) {
    return position -
           static_cast<int>(std::ranges::lower_bound(positions, position) - positions.begin());
  };
  std::erase_if(basis.blends, [&](const Basis::Blend& blend) { return removed(blend.position); });
  for (Basis::Blend& blend : basis.blends) blend.position = moved(blend.position);
  basis.diagonal = moved(basis.diagonal);
  std::vector<int> kept;
  for (int position = 0; position < basis.size(); ++position) {
    if (!removed(position)) kept.push_back(basis.columns[position]);
  }
  basis.columns = std::move(kept);
}

}  // namespace

bool rescale_columns(const Shape& shape, const Vector& extent, Point& point) {
  constexpr double kLeast = 0x1p-7;
  constexpr double kMost =
      0x1p20;  // but a far outlier is no reason to shrink a scale that was judged
  const Basis& old = *point.basis;
  const bool usual = (extent.array() >= kLeast && extent.array() <= kMost).all();
  if (usual || !old.blends.empty() || !old.limit.empty()) return false;
  std::vector<double> largest(shape.groups.size());
  for (int position = 0; position < old.size(); ++position) {
    double& own = largest[shape.group_of_column[old.columns[position]]];
    own = std::max(own, extent[position]);
  }
  auto basis = std::make_shared<Basis>(old);
  for (int column = 0; column < shape.size(); ++column) {
    const double size = largest[shape.group_of_column[column]];
    const bool misjudged = size < kLeast || (size > kMost && old.scale[column] == 1);
    if (misjudged && std::isnormal(size))
      basis->scale[column] = std::ldexp(old.scale[column], -std::ilogb(size));
  }
  if (basis->scale == old.scale) return false;
  point.coefficients.array() *= old.scale(old.columns).array() / basis->scale(old.columns).array();
  point.basis = std::move(basis);
  return true;
}

bool blend_weak_columns(const Shape& shape, const BlockMatrix& information, Point& point,
                        double least_pivot) {
  const Basis& old = *point.basis;
  const BlockMatrix own = within_predictors(shape, old, information);
  const Factor factor(own, {.least_ratio = least_pivot});
  std::vector<int> weak = weak_positions(factor, own);
  std::erase_if(weak, [&](int j) { return j < old.diagonal || !(own.at(j, j) > 0); });
  if (weak.empty()) return false;
  auto basis = std::make_shared<Basis>(old);
  std::ranges::reverse(weak);
  for (const Index position : weak) {
    const Vector weights = factor.residual_of(position);
    set_blend(*basis, position, old.scaled_from_solver(weights));
    point.coefficients.head(position) -= point.coefficients[position] * weights.head(position);
  }
  point.basis = std::move(basis);
  return true;
}

std::vector<SparseVector> null_space(const Problem& problem, const Basis& first_basis,
                                     const std::shared_ptr<const Drift>& drift) {
  constexpr int kMostRounds = 10;
  const Shape& shape = problem.shape;
  auto basis = std::make_shared<Basis>(first_basis);
  basis->blends.clear();
  std::vector<SparseVector> directions;
  Vector norms;
  for (int round = 0; round < kMostRounds; ++round) {
    const Sums sums = problem.data.evaluate({.terms = drift ? Terms::pinned : Terms::unit,
                                             .basis = basis,
                                             .coefficients = Vector::Zero(basis->size()),
                                             .drift = drift});
    if (round == 0) norms = uncentred_norms(shape, *basis, sums);
    const BlockMatrix own = within_predictors(shape, *basis, sums.information);
    const Vector floors = rounding_floors(*basis, norms);
    const Factor factor(own, {.least_ratio = kWeakPivot, .floor = floors, .thorough = true});

    auto next = std::make_shared<Basis>(*basis);
    std::vector<int> aliased;
    bool settled = true;
    for (SparseVector& direction : factor.leading_dependences()) {
      for (Entry& entry : direction) entry.index = basis->columns[entry.index];
      directions.push_back(std::move(direction));
    }
    for (const int position : weak_positions(factor, own)) {
      if (position < basis->diagonal) {
        aliased.push_back(position);
        continue;
      }
      const double squares = own.at(position, position);
      Vector weights =
          squares == 0 ? Vector::Unit(basis->size(), position) : factor.residual_of(position);
      // The pivot itself is uncertain by the rounding of the column's sum of squares.
      if (std::abs(factor.pivot(position)) + (1e-10 * squares) <= floors[position] ||
          vanishes_exactly(shape, *basis, own, weights)) {
        aliased.push_back(position);
        directions.push_back(pruned(basis->scaled_from_solver(weights)));
      } else {
        set_blend(*next, position, basis->scaled_from_solver(weights));
        settled = false;
      }
    }
    if (settled && drift && shape.predictors.size() > 1) {
      // What is left joins predictors, as when two classes run off from a third together. No
      // blend refines these, so they have fewer digits.
      const Factor joint(sums.information,
                         {.least_ratio = 1e-10, .floor = floors, .thorough = true});
      for (const int position : joint.skipped()) {
        if (std::ranges::binary_search(aliased, position)) continue;
        directions.push_back(
            pruned(basis->scaled_from_solver(joint.residual_of(position)), 100 * kNegligible));
      }
    }
    if (settled) break;
    remove_positions(*next, aliased);
    basis = std::move(next);
  }
  return directions;
}

Point without(const Shape& shape, const std::vector<SparseVector>& directions, Basis basis,
              Vector scaled) {
  // Echelon form: no two directions end at the same column.
  std::map<int, SparseVector, std::greater<>> ending_at;
  for (SparseVector direction : directions) {
    while (!direction.empty()) {
      const auto [found, fresh] = ending_at.try_emplace(direction.back().index, direction);
      if (fresh) break;
      const double share = direction.back().value / found->second.back().value;
      for (const auto [column, value] : found->second)
        direction.push_back({column, -share * value});
      double largest = 0;
      for (const Entry& entry : direction) largest = std::max(largest, std::abs(entry.value));
      consolidate(direction);
      std::erase_if(direction, [&](const Entry& entry) {
        return std::abs(entry.value) <= kNegligible * largest;
      });
    }
  }
  std::vector<bool> in_use = basis.in_use();
  for (const auto& [last, direction] : ending_at) {
    const double share = scaled[last] / direction.back().value;
    for (const auto [column, value] : direction) scaled[column] -= share * value;
    in_use[last] = false;
  }
  basis.use(shape, in_use);
  Vector coefficients = basis.solver_from_scaled(scaled);
  return {std::make_shared<const Basis>(std::move(basis)), std::move(coefficients)};
}

}  // namespace linkfit
