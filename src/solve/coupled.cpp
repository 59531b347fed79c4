#include "solve/coupled.h"

#include <algorithm>
#include <cmath>

#include <utility>
#include "linkfit/error.h"
#include "pass/basis.h"
#include "solve/components.h"

namespace linkfit {
namespace {

/// The residual's share of the solution's length. Its square is rounding, and the errors of the
/// other columns' information are of that order.
constexpr double kResidualShare = 1e-8;
constexpr int kDiagonalIterations = 25;
constexpr int kMostIterations = 10'000;

template <class A, class B>
auto lane_products(const A& a, const B& b) {
  auto sums = (a.col(0) * b.col(0)).eval();
  for (Index j = 1; j < a.cols(); ++j) sums += a.col(j) * b.col(j);
  return sums;
}

/// What an iteration may leave of an entry of a dependence, beside the largest.
constexpr double kNoise = 1e-5;

/// Dependences among indicators mostly have whole weights, which clears them of the noise.
SparseVector cleared(const Vector& dependence) {
  const Eigen::ArrayXd sizes = dependence.cwiseAbs() / dependence.cwiseAbs().maxCoeff();
  const double unit =
      (sizes > kNoise).select(dependence.array().abs(), dependence.norm()).minCoeff();
  const Vector whole = (dependence / unit).array().round();
  if ((whole - (dependence / unit)).cwiseAbs().maxCoeff() < 1e-3)
    return to_sparse(whole / whole.cwiseAbs().maxCoeff());
  return to_sparse((sizes > kNoise * kNoise).select(dependence, 0));
}

/// A basis of the rows' span, of which each ends at a position where the others are zero.
std::vector<SparseVector> echelon_form(Matrix rows) {
  std::vector<Index> ends;
  for (Index position = rows.cols(); position-- > 0 && std::ssize(ends) < rows.rows();) {
    const Index done = std::ssize(ends);
    Index best = 0;
    if (rows.col(position).tail(rows.rows() - done).cwiseAbs().maxCoeff(&best) < kNoise) continue;
    rows.row(done).swap(rows.row(done + best));
    const double pivot = rows(done, position);
    for (Index row = 0; row < rows.rows(); ++row) {
      if (row != done) rows.row(row) -= rows(row, position) / pivot * rows.row(done);
    }
    ends.push_back(position);
  }
  std::vector<SparseVector> basis;
  basis.reserve(ends.size());
  for (Index row = 0; row < std::ssize(ends); ++row)
    basis.push_back(cleared(rows.row(row).head(ends[row] + 1).transpose()));
  return basis;
}

}  // namespace

void refuse_loose_factors() {
  throw FitError(
      "The absorbed factors are so loosely connected that their effects could not be told apart. "
      "Absorb fewer of them, or merge their levels.");
}

CoupledSolver::CoupledSolver(Coupling coupling, const Vector& diagonal, bool thorough)
    : coupling_(std::move(coupling)),
      majors_(coupling_.crossing->majors()),
      minors_(coupling_.crossing->minors()),
      diagonal_(Lanes<1>::Zero(majors_ + minors_)) {
  diagonal_(coupling_.cells) = diagonal.transpose();
  leave_out(disconnected_directions(coupling_, diagonal.array() != 0));
  if (!thorough || coupling_.crossing->factors() == 2) return;
  for (std::uint64_t attempt = 0; find_dependences(attempt);) ++attempt;
}

void CoupledSolver::leave_out(std::vector<SparseVector> dependences) {
  for (SparseVector& dependence : dependences) {
    diagonal_[coupling_.cells[dependence.back().index]] = 0;
    dependences_.push_back(std::move(dependence));
  }
  inverse_ = (diagonal_ != 0).select(diagonal_.inverse(), 0);
  minor_in_use_ = (diagonal_.tail(minors_) != 0).cast<double>();
  weigh_constants();
}

// ---- Preconditioners

void CoupledSolver::weigh_constants() {
  const std::vector<int>& first = coupling_.crossing->first_cells;
  const int factors = coupling_.crossing->factors();
  constant_inverses_.assign(factors, 0);
  Lanes<1> major_sums(majors_);
  for (int k = 1; k < factors; ++k) {
    Lanes<1> move = Lanes<1>::Zero(minors_);
    const auto own = Eigen::seqN(first[k] - majors_, first[k + 1] - first[k]);
    move(own) = minor_in_use_(own);
    const double information = (move * reduced_product(move, major_sums)).sum();
    if (information > 1e-12 * (move * diagonal_.tail(minors_)).sum())
      constant_inverses_[k] = 1 / information;
  }
}

void CoupledSolver::factor_graphs() {
  const Crossing& crossing = *coupling_.crossing;
  // What the diagonal has beyond the rows' weights, such as a ridge, is an edge to the ground.
  Lanes<1> extra = diagonal_;
  extra(coupling_.cells) -= coupling_.diagonal().transpose().array();
  extra = (extra > 1e-10 * diagonal_).select(extra, 0);
  SparseVector edges;
  for (int k = 1; k < crossing.factors(); ++k) {
    const int first = crossing.first_cells[k];
    Laplacian& graph = graphs_.emplace_back(crossing.first_cells[k + 1] - first);
    for (int cell = 0; cell < majors_; ++cell) {
      edges.clear();
      for (std::size_t row = crossing.starts[cell]; row < crossing.starts[cell + 1]; ++row) {
        const int other = crossing.majors() + crossing.minor(row, k);
        const double weight = std::abs(coupling_.weights.get()[row]);
        if (weight > 0)
          edges.push_back({diagonal_[other] != 0 ? other - first : graph.ground(), weight});
      }
      if (diagonal_[cell] == 0) {
        for (const auto [node, weight] : edges) graph.join(node, graph.ground(), weight);
        continue;
      }
      if (extra[cell] > 0) edges.push_back({graph.ground(), extra[cell]});
      graph.join_star(edges);
    }
    for (int node = 0; node < graph.ground(); ++node)
      graph.join(node, graph.ground(), extra[first + node]);
    graph.factor();
  }
}

template <int Width>
auto CoupledSolver::precondition(const Lanes<Width>& residual) const -> Lanes<Width> {
  const std::vector<int>& first = coupling_.crossing->first_cells;
  Lanes<Width> guess = residual;
  for (int k = 1; k < coupling_.crossing->factors(); ++k) {
    const Index count = first[k + 1] - first[k];
    auto own = guess.middleCols(first[k] - majors_, count);
    if (!graphs_.empty()) {
      graphs_[k - 1].solve(own.data(), Width);
      continue;
    }
    const Eigen::Array<double, Width, 1> constant = own.rowwise().sum() * constant_inverses_[k];
    for (Index j = 0; j < count; ++j) own.col(j) = (own.col(j) * inverse_[first[k] + j]) + constant;
  }
  guess.rowwise() *= minor_in_use_;
  return guess;
}

// ---- Conjugate gradients

template <int Width>
auto CoupledSolver::reduced_product(const Lanes<Width>& minor, Lanes<Width>& major_sums) const
    -> Lanes<Width> {
  Lanes<Width> product(Width, minors_);
  coupling_.sweep(
      {Width, minor.data(), nullptr, inverse_.data(), major_sums.data(), product.data()});
  for (Index j = 0; j < minors_; ++j)
    product.col(j) = (product.col(j) * minor_in_use_[j]) + (minor.col(j) * diagonal_[majors_ + j]);
  return product;
}

template <int Width>
auto CoupledSolver::begin(const Lanes<Width>& right) const -> Progress<Width> {
  Progress<Width> progress{right.rowwise() * inverse_, Lanes<Width>(Width, minors_), {}};
  auto& [solution, residual, enough] = progress;
  enough = kResidualShare * kResidualShare * lane_products(solution, right);
  solution.rightCols(minors_).setZero();
  Lanes<Width> major_sums(Width, majors_);
  coupling_.sweep({Width, &solution(0, majors_), solution.data(), inverse_.data(),
                   major_sums.data(), residual.data()});
  residual = (right.rightCols(minors_) - residual).rowwise() * minor_in_use_;
  return progress;
}

template <int Width>
auto CoupledSolver::iterate(Progress<Width>& progress, int most_iterations) const -> Outcome {
  using Each = Eigen::Array<double, Width, 1>;
  auto& [solution, residual, enough] = progress;
  Lanes<Width> direction = Lanes<Width>::Zero(Width, minors_);
  Lanes<Width> major_sums(Width, majors_);
  Each square = Each::Ones();
  for (int iteration = 0;; ++iteration) {
    const Lanes<Width> guess = precondition(residual);
    const Each before = std::exchange(square, lane_products(residual, guess));
    const Eigen::Array<bool, Width, 1> open = square > enough;
    if (!open.any()) return Outcome::solved;
    if (iteration == most_iterations) return Outcome::slow;
    const Each keep = open.select(square / before, 0);
    for (Index j = 0; j < minors_; ++j) direction.col(j) = guess.col(j) + (keep * direction.col(j));
    const Lanes<Width> product = reduced_product(direction, major_sums);
    const Each curvature = lane_products(direction, product);
    if ((open && !(curvature > 0)).any()) return Outcome::indefinite;
    const Each length = open.select(square / curvature, 0);
    for (Index j = 0; j < majors_; ++j) solution.col(j) -= length * inverse_[j] * major_sums.col(j);
    for (Index j = 0; j < minors_; ++j) {
      solution.col(majors_ + j) += length * direction.col(j);
      residual.col(j) -= length * product.col(j);
    }
  }
}

bool CoupledSolver::finish(Progress<kSweepWidth>& progress) {
  Outcome outcome = iterate(progress, graphs_.empty() ? kDiagonalIterations : 0);
  if (outcome == Outcome::slow) {
    if (graphs_.empty()) factor_graphs();
    outcome = iterate(progress, kMostIterations);
  }
  if (outcome == Outcome::slow) refuse_loose_factors();
  return outcome == Outcome::solved;
}

auto CoupledSolver::solve_rows(const Matrix& right) -> std::optional<Solutions> {
  Solutions found{right, Matrix::Zero(right.rows(), right.cols())};
  for (Index first = 0; first < right.rows(); first += kSweepWidth) {
    const Index count = std::min<Index>(kSweepWidth, right.rows() - first);
    Lanes<kSweepWidth> lanes = Lanes<kSweepWidth>::Zero(kSweepWidth, majors_ + minors_);
    for (Index j = 0; j < right.cols(); ++j)
      std::copy_n(&right(first, j), count, &lanes(0, coupling_.cells[j]));
    Progress<kSweepWidth> progress = begin(lanes);
    if (!finish(progress)) return std::nullopt;
    for (Index j = 0; j < right.cols(); ++j) {
      const Index cell = coupling_.cells[j];
      std::copy_n(&progress.solution(0, cell), count, &found.rows(first, j));
      if (cell >= majors_)
        std::copy_n(&progress.residual(0, cell - majors_), count, &found.residuals(first, j));
    }
  }
  return found;
}

Vector CoupledSolver::solve(const Vector& right) const {
  Lanes<1> lane = Lanes<1>::Zero(majors_ + minors_);
  lane(coupling_.cells) = right.transpose();
  Progress<1> progress = begin(lane);
  // Where the curvature turns out negative, what has been found so far still leads uphill.
  if (iterate(progress, kMostIterations) == Outcome::slow) refuse_loose_factors();
  return progress.solution(coupling_.cells).transpose();
}

// ---- Rank

/// Solving from a random start for a right side of zero leaves what changes no row, as a trend in
/// age, period and cohort does. What is left only by the tolerance goes in the further rounds.
bool CoupledSolver::find_dependences(std::uint64_t attempt) {
  constexpr int kRounds = 3;
  constexpr double kRounding = 1e-21;  // below this a singular system has no solution to find
  using Wide = Lanes<kSweepWidth>;
  using Each = Eigen::Array<double, kSweepWidth, 1>;
  Random random = random_stream(0, attempt);
  Wide left = Wide::Zero(kSweepWidth, majors_ + minors_);
  for (Index j = 0; j < minors_; ++j) {
    for (double& value : left.col(majors_ + j)) value = (uniform(random) - 0.5) * minor_in_use_[j];
  }
  Wide major_sums(kSweepWidth, majors_);
  for (int round = 0; round < kRounds; ++round) {
    Progress<kSweepWidth> progress{
        left, -reduced_product<kSweepWidth>(left.rightCols(minors_), major_sums),
        kRounding * lane_products(Wide(left.rowwise() * diagonal_), left)};
    progress.solution.leftCols(majors_) = -(major_sums.rowwise() * inverse_.head(majors_));
    if (!finish(progress)) refuse_loose_factors();
    const Each size = progress.solution.abs().rowwise().maxCoeff();
    const double least = round + 1 < kRounds ? kNoise : 0.5;
    if (!(size > least).any()) return false;
    left = progress.solution.colwise() * Each((size > least).select(size.inverse(), 0));
  }
  leave_out(echelon_form(left(Eigen::seqN(0, kSweepWidth), coupling_.cells)));
  return true;
}

}  // namespace linkfit
