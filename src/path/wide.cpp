// The solver for many columns, or sparse ones. It never forms X'WX.
//
// Each lambda is solved on a working set: the units in use, and those that the strong rule expects
// to enter. The `Screen` then checks all the others, and any that it finds wanting join the set.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "path/descent.h"
#include "path/screen.h"

namespace linkfit::net {
namespace {

/// H = Z'WZ through the columns. W Z d is held as `pulled_` plus `constant_` times w, so that a
/// sparse column touches only its own rows though it is centred.
class WeightedColumns final : public Quadratic {
 public:
  WeightedColumns(Columns& columns, Index size)
      : columns_(columns), powers_(size), measured_at_(size, -1) {}

  void set(const Vector& w) {
    w_ = w;
    total_weight_ = w.sum();
    ++version_;
  }

  void rewind() override {
    pulled_.setZero(w_.size());
    total_ = constant_ = 0;
  }
  void move(int column, double by) override {
    const Columns::Own& own = columns_[column];
    total_ += by * powers(column).first;
    if (!own.sparse) return loops().add(own.z, by, w_.data(), columns_.rows(), pulled_.data());
    const double times = by * own.z.scale;
    for (std::size_t k = 0; k < own.entries; ++k)
      pulled_[own.rows[k]] += times * own.z.values[k] * w_[own.rows[k]];
    constant_ -= times * own.z.centre;
    total_ += times * own.z.centre * total_weight_;
  }
  void move(Set columns, const Vector& by) override {
    columns_.combine(columns, by, scratch_);
    pulled_ += scratch_.cwiseProduct(w_);
    total_ = pulled_.sum();
  }
  double pull(int column) override {
    const double own = columns_.dot(column, pulled_.data(), total_);
    return constant_ == 0 ? own : own + (constant_ * powers(column).first);
  }
  void pulls(Set columns, Vector& out) override {
    pulled_ += std::exchange(constant_, 0) * w_;
    total_ = pulled_.sum();
    columns_.project(columns, pulled_, out);
  }

  double diagonal(int column) override { return powers(column).second; }
  void times(Set from, const Vector& v, Set to, Vector& out) override {
    columns_.combine(from, v, scratch_);
    scratch_.array() *= w_.array();
    columns_.project(to, scratch_, out);
  }

  void freeze() override {
    frozen_ = w_;
    weighted_.setZero(w_.size(), kAbreast);
    ones_.setOnes(std::ssize(powers_));
  }
  void cross(Set columns, Set added, Abreast out) override {
    for (std::size_t k = 0; k < added.size(); ++k) {
      columns_.combine(added.subspan(k, 1), ones_, scratch_);
      weighted_.col(static_cast<Index>(k)) = scratch_.cwiseProduct(frozen_);
    }
    columns_.project(columns, {weighted_.data(), static_cast<std::size_t>(w_.size())}, added.size(),
                     out);
  }
  [[nodiscard]] Cost cost(Set columns) const override {
    const auto size = static_cast<double>(columns.size());
    const auto rows = static_cast<double>(columns_.rows());
    const double entries = columns_.entries(columns);
    // Dense columns meet several others at once.
    const double pace = entries > size * rows / 2 ? 4 : 1;
    return {(2 * entries) + (3 * rows), size * ((entries / 2 / pace) + (3 * rows))};
  }

 private:
  const PowerSums& powers(int column) {
    if (std::exchange(measured_at_[column], version_) != version_)
      powers_[column] = columns_.powers(column, w_.data(), total_weight_);
    return powers_[column];
  }

  Columns& columns_;
  Vector w_;
  double total_weight_ = 0;
  int version_ = 0;
  std::vector<PowerSums> powers_;
  std::vector<int> measured_at_;
  Vector pulled_;
  double total_ = 0;  ///< of `pulled_`
  double constant_ = 0;
  Vector scratch_;
  Vector frozen_;
  Matrix weighted_;
  Vector ones_;
};

class WideSolver final : public Solver {
 public:
  explicit WideSolver(const Data& data)
      : data_(data),
        columns_(data),
        model_(columns_, data.shape.size()),
        descent_(model_, data.shape.size()) {}

  Moments moments() override { return *(moments_ = columns_.moments()); }

  void use(const Scaling& scaling) override {
    columns_.use(scaling);
    if (!moments_) return;
    const Vector off_centre = moments_->mean - scaling.centre;
    screen_.emplace(columns_, (moments_->deviation.cwiseAbs2() + off_centre.cwiseAbs2())
                                  .cwiseSqrt()
                                  .cwiseProduct(scaling.scale));
  }

  std::vector<double> losses(std::span<const SparseVector> points) override {
    std::vector<double> all;
    for (const SparseVector& point : points) {
      Iterate own{to_dense(point, data_.shape.size())};
      evaluate(own);
      all.push_back(own.loss);
    }
    return all;
  }

  const Iterate& begin(Vector b) override {
    std::vector<int> all(b.size());
    std::ranges::iota(all, 0);
    current_.b = std::move(b);
    current_.slope.resize(current_.b.size());
    evaluate(current_);
    model_.set(information_);
    columns_.project(all, residuals_, current_.slope);
    return current_;
  }

  bool trace(Units units, std::span<const double> lambdas, const Judge& judge,
             const Take& take) override {
    // A long leap would let in far too many columns, so it is broken into rough stages.
    constexpr double kStage = 0.8;
    constexpr double kLastStage = 1e-4;
    constexpr double kRoughness = 0.02;
    const double top = entry_lambda(units, current_.b, current_.slope);
    double last = top;
    double earlier = 0;
    Vector earlier_b;
    for (const double lambda : lambdas) {
      steps_ = 0;
      // The path is nearly straight between close lambdas.
      const double ahead = (last - lambda) / (earlier - last);
      Vector trend;
      if (ahead > 0 && ahead < 2 && lambda > kStage * last)
        trend = ahead * (current_.b - earlier_b);
      earlier = last;
      earlier_b = current_.b;
      while (kStage * last > std::max(lambda, kLastStage * top)) {
        const double stage = kStage * last;
        const double rough = kRoughness * violation_of(units, stage, current_.b, current_.slope);
        if (!solve(units, stage, last, judge, rough, {})) return false;
        last = stage;
      }
      if (!solve(units, lambda, std::max(last, lambda), judge, 0, trend)) return false;
      last = std::min(last, lambda);
      if (!take(current_, steps_)) break;
    }
    return true;
  }

 private:
  /// Sets the point's loss and weight, and the rows' terms.
  void evaluate(Iterate& point) {
    std::vector<int> used;
    for (int j = 0; j < point.b.size(); ++j) {
      if (point.b[j] != 0) used.push_back(j);
    }
    columns_.combine(used, point.b, eta_);
    eta_ += columns_.offsets;
    const auto padded = static_cast<std::size_t>(eta_.size());
    for (Vector* own : {&values_, &residuals_, &information_}) own->resize(eta_.size());
    for (std::size_t at = 0; at < padded; at += kFamilyRows) {
      data_.family.terms({std::min(kFamilyRows, padded - at), columns_.y.data() + at, nullptr,
                          columns_.weights.data() + at},
                         {eta_.data() + at}, Curvature::observed,
                         {values_.data() + at, residuals_.data() + at, information_.data() + at});
    }
    for (Vector* own : {&values_, &residuals_, &information_}) {
      own->tail(static_cast<Index>(padded - columns_.rows())).setZero();
      *own *= 1 / data_.weight;
    }
    for (double& own : information_) own = steering_weight(own);
    point.loss = std::isfinite(residuals_.sum()) ? -values_.sum() : kInfinity;
    point.weight = information_.sum();
  }

  /// `trend` is how far b may move for this lambda, or empty if that is not known.
  bool solve(Units units, double lambda, double last, const Judge& judge, double rough,
             const Vector& trend) {
    constexpr double kMostForesight = 0.98;
    const double foreseen = std::max((2 * lambda) - last, kMostForesight * lambda);
    std::vector<bool> is_working(units.size());
    std::vector<Unit> working;
    std::vector<Unit> joining;
    for (bool first = true;; first = false) {
      const double tolerance = std::max(judge.tolerance(current_), rough);
      joining.clear();
      bool wanting = first;
      for (std::size_t i = 0; i < units.size(); ++i) {
        const Unit& unit = units[i];
        if (is_working[i] || (unit.length(current_.b) == 0 &&
                              unit.violation(foreseen, current_.b, current_.slope) == 0))
          continue;
        wanting = wanting || unit.violation(lambda, current_.b, current_.slope) > tolerance;
        is_working[i] = true;
        joining.push_back(unit);
      }
      if (!wanting) return true;
      // The screen may have left estimates in place of their slopes.
      std::vector<int> added;
      for (const int j : columns_of(joining)) {
        if (current_.b[j] == 0) added.push_back(j);
      }
      columns_.project(added, residuals_, current_.slope);
      working.append_range(joining);
      const std::vector<int> columns = columns_of(working);
      columns_.bring_together(columns);
      if (first && trend.size() > 0) follow(trend, working, columns, lambda);
      if (!converge(working, columns, lambda, judge, rough)) return false;
      screen_->complete(units, is_working, lambda, residuals_, current_.slope);
    }
  }

  /// Newton's method on the working set.
  bool converge(Units working, Set columns, double lambda, const Judge& judge, double rough) {
    constexpr double kInexact = 0.01;
    const bool quadratic = data_.family.traits().quadratic;
    for (int step = 0; step < kMostNewtonSteps; ++step, ++steps_) {
      const double tolerance = std::max(judge.tolerance(current_), rough);
      const double violation = violation_of(working, lambda, current_.b, current_.slope);
      if (violation <= tolerance) return true;
      next_.b = descent_.minimise(working, lambda, current_,
                                  std::max(tolerance / 2, quadratic ? 0 : kInexact * violation));
      evaluate(next_);
      for (int halvings = 0; !judge.accepts(working, lambda, current_, next_); ++halvings) {
        if (halvings == kMostHalvings) return false;
        next_.b = current_.b + ((next_.b - current_.b) / 2);
        evaluate(next_);
      }
      move_on(columns);
    }
    return false;
  }

  /// Goes along the trend if that gains. No coefficient passes zero or a bound.
  void follow(const Vector& trend, Units working, Set columns, double lambda) {
    next_.b = current_.b;
    for (const Unit& unit : working) {
      for (int j = unit.first; j < unit.end(); ++j) {
        const double own = current_.b[j] + trend[j];
        next_.b[j] = std::clamp(own * current_.b[j] > 0 ? own : 0, unit.low, unit.high);
      }
    }
    evaluate(next_);
    const auto objective = [&](const Iterate& point) {
      return point.loss + (lambda * penalty_of(working, point.b));
    };
    if (objective(next_) < objective(current_)) {
      move_on(columns);
      ++steps_;
    } else {
      evaluate(current_);
    }
  }

  /// Makes the point that was last evaluated the current one.
  void move_on(Set columns) {
    current_.b.swap(next_.b);
    current_.loss = next_.loss;
    current_.weight = next_.weight;
    if (!data_.family.traits().quadratic) model_.set(information_);
    columns_.project(columns, residuals_, current_.slope);
  }

  Data data_;
  Columns columns_;
  WeightedColumns model_;
  Descent descent_;
  std::optional<Moments> moments_;
  std::optional<Screen> screen_;
  Iterate current_;
  Iterate next_;
  int steps_ = 0;

  // For each row, at the point that was last evaluated. All but the first are divided by W.
  Vector eta_;
  Vector values_;
  Vector residuals_;
  Vector information_;
};

}  // namespace

std::unique_ptr<Solver> wide_solver(const Data& data) { return std::make_unique<WideSolver>(data); }

}  // namespace linkfit::net
