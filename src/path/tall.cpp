// The solver for many rows and few enough columns to form X'WX.
//
// That matrix only steers, so it may be in single precision and from an earlier lambda, mended by
// the steps since. The slopes are exact, and a point is reported only after a pass there has shown
// that it is the minimum. Where reading the columns is most of a pass, several lambdas share each
// one.

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>

#include "pass/pass.h"
#include "path/descent.h"
#include "path/sweeps.h"

namespace linkfit::net {
namespace {

/// H as a whole matrix, times a ratio that follows the rows' weights.
class Gram final : public Quadratic {
 public:
  void set(Matrix matrix, double weight) {
    matrix_ = std::move(matrix);
    weight_ = weight;
  }
  void follow(double weight) { ratio_ = weight / weight_; }

  /// The BFGS update, after which H times the step is the fall that it caused in the slopes.
  /// Neighbouring lambdas take nearly the same steps, so each gains from those before it.
  void learn(const Vector& step, const Vector& fall) {
    constexpr double kMostSurprise = 2;
    rewind();
    for (int j = 0; j < step.size(); ++j) add(j, step[j], pulled_);
    const double expected = step.dot(pulled_);
    const double seen = step.dot(fall);
    if (!(seen > expected / kMostSurprise && seen < expected * kMostSurprise)) return;
    for (Index j = 0; j < step.size(); ++j) {
      double* const column = &matrix_(0, j);
      loops().add({fall.data(), 0, fall[j] / seen}, 1 / ratio_, nullptr, step.size(), column);
      loops().add({pulled_.data(), 0, pulled_[j] / expected}, -1 / ratio_, nullptr, step.size(),
                  column);
    }
  }

  void rewind() override { pulled_.setZero(matrix_.rows()); }
  void move(int column, double by) override { add(column, by, pulled_); }
  void move(Set columns, const Vector& by) override {
    for (const int j : columns) add(j, by[j], pulled_);
  }
  double pull(int column) override { return pulled_[column]; }
  void pulls(Set columns, Vector& out) override {
    for (const int j : columns) out[j] = pulled_[j];
  }
  double diagonal(int column) override { return ratio_ * matrix_(column, column); }
  void times(Set from, const Vector& v, Set to, Vector& out) override {
    product_.setZero(matrix_.rows());
    for (const int j : from) add(j, v[j], product_);
    for (const int j : to) out[j] = product_[j];
  }
  void freeze() override { frozen_ = ratio_ * matrix_; }
  void cross(Set columns, Set added, Abreast out) override {
    for (std::size_t k = 0; k < added.size(); ++k) {
      for (std::size_t i = 0; i < columns.size(); ++i) out[k][i] = frozen_(columns[i], added[k]);
    }
  }
  [[nodiscard]] Cost cost(Set columns) const override {
    const auto size = static_cast<double>(columns.size());
    return {size * static_cast<double>(matrix_.rows()), size * size};
  }

 private:
  void add(int column, double times, Vector& sum) const {
    loops().add({&matrix_(0, column), 0, ratio_}, times, nullptr, matrix_.rows(), sum.data());
  }

  Matrix matrix_;
  double weight_ = 1;
  double ratio_ = 1;
  Matrix frozen_;
  Vector pulled_;
  Vector product_;
};

/// One lambda on its way to its minimum.
struct Trial {
  double lambda;
  Iterate at;
  double violation;
  Iterate next{};
  int steps = 0;
  int halvings = 0;  ///< of the step to `next`, which was rejected if there are any
  double rate = 0;   ///< the share of the violation that the last step left
};

class TallSolver final : public Solver {
 public:
  explicit TallSolver(const Data& data)
      : data_(data),
        pass_(data.frames, data.shape, data.family, data.value_of_level, data.workers),
        descent_(gram_, data.shape.size()) {}

  Moments moments() override { return moments_of_rows(data_); }

  /// The pass neither centres nor scales a sparse group. So column j is `times` the pass's column,
  /// less `shift` times the intercept's.
  void use(const Scaling& scaling) override {
    constexpr double kLeastRows = 20'000;
    constexpr double kLeastDenseShare = 0.6;
    const int size = data_.shape.size();
    auto basis = std::make_shared<Basis>(Basis{scaling.centre, scaling.scale});
    times_.setOnes(size);
    shift_.setZero(size);
    std::vector<bool> in_use(size);
    double dense = 0;
    for (int j = 0; j < size; ++j) {
      in_use[j] = scaling.scale[j] != 0;
      if (!data_.shape.group_of(j).sparse) {
        dense += in_use[j] ? 1 : 0;
        continue;
      }
      times_[j] = scaling.scale[j];
      shift_[j] = scaling.centre[j] * scaling.scale[j];
      basis->centre[j] = 0;
      basis->scale[j] = 1;
    }
    basis->use(data_.shape, in_use);
    plan_.emplace(data_.shape, basis, false);

    const PassCost cost(data_.shape, *basis);
    const bool large = data_.rows >= kLeastRows;
    learns_ = large && !is_quadratic();
    rough_ = learns_ && cost.rough_pays();
    width_ = large && (is_quadratic() || dense > kLeastDenseShare * cost.score) ? kAbreast : 1;
    price_ = ((rough_ ? cost.rough : cost.exact) - cost.score) / cost.score;
    if (width_ > 1) price_ = (price_ + 1) / 4;  // a shared pass takes longer, and more lambdas gain
  }

  std::vector<double> losses(std::span<const SparseVector> points) override {
    std::vector<double> all;
    while (all.size() < points.size()) {
      std::vector<Vector> some;
      for (std::size_t i = all.size(); i < points.size() && some.size() < kAbreast; ++i)
        some.push_back(for_pass(to_dense(points[i], times_.size())));
      for (const Sums& sums : evaluate_abreast(data_, *plan_, some, Ask::value))
        all.push_back(-sums.value / data_.weight);
    }
    return all;
  }

  const Iterate& begin(Vector b) override {
    current_.b = std::move(b);
    adopt(evaluate(current_, information()));
    return current_;
  }

  bool trace(Units units, std::span<const double> lambdas, const Judge& judge,
             const Take& take) override {
    std::deque<Trial> window;
    const auto is_done = [&](const Trial& trial) {
      return trial.violation <= judge.tolerance(trial.at);
    };
    while (!window.empty() || !lambdas.empty()) {
      for (; window.size() < width_ && !lambdas.empty(); lambdas = lambdas.subspan(1)) {
        const Iterate& from = window.empty() ? current_ : window.back().at;
        window.push_back({lambdas[0], from, violation_of(units, lambdas[0], from.b, from.slope)});
      }
      Trial& front = window.front();
      if (is_done(front)) {
        current_ = std::move(front.at);
        if (!take(current_, front.steps)) return true;
        window.pop_front();
        continue;
      }
      if (std::cmp_greater(front.steps, width_ * kMostNewtonSteps) ||
          front.halvings > kMostHalvings)
        return false;
      std::vector<Trial*> moving;
      for (Trial& trial : window) {
        // One that is in trouble waits until it is in front, and has X'WX to itself.
        if (&trial == &front || (!is_done(trial) && trial.halvings == 0)) moving.push_back(&trial);
      }
      advance(units, moving, judge);
    }
    return true;
  }

 private:
  [[nodiscard]] bool is_quadratic() const { return data_.family.traits().quadratic; }
  [[nodiscard]] Ask information() const {
    return rough_ ? Ask::rough_information : Ask::information;
  }

  /// One step for each trial. The first is the front.
  void advance(Units units, std::span<Trial* const> trials, const Judge& judge) {
    constexpr double kInexact = 2e-3;
    constexpr double kSlow = 0.4;
    constexpr double kFreshRate = 0.01;
    for (Trial* trial : trials) {
      if (trial->halvings > 0) {
        trial->next.b = trial->at.b + ((trial->next.b - trial->at.b) / 2);
        continue;
      }
      data_.workers.checkpoint();
      gram_.follow(trial->at.weight);
      const double tolerance = std::max(judge.tolerance(trial->at) / 4,
                                        is_quadratic() ? 0 : kInexact * trial->violation);
      trial->next.b = descent_.minimise(units, trial->lambda, trial->at, tolerance);
    }

    // X'WX is formed again once the passes that the old one has wasted would have paid for it.
    const Trial& front = *trials[0];
    const bool troubled = front.halvings > 0 || front.rate > kSlow;
    if (front.rate > kFreshRate) waste_ += 1 - (std::log(front.rate) / std::log(kFreshRate));
    if (troubled && front.steps > kMostNewtonSteps / 10) rough_ = false;
    std::optional<Sums> fresh;
    // Formed at the window's far end, it suits the lambdas to come as well as those in hand.
    Trial* const site = troubled ? trials.front() : trials.back();
    std::vector<Trial*> others(trials.begin(), trials.end());
    if (!is_quadratic() && (troubled || waste_ >= price_)) {
      fresh = evaluate(site->next, information());
      std::erase(others, site);
    }
    evaluate_all(others);

    for (Trial* trial : trials) {
      if (!judge.accepts(units, trial->lambda, trial->at, trial->next)) {
        ++trial->halvings;
        continue;
      }
      if (learns_) {
        gram_.follow((trial->at.weight + trial->next.weight) / 2);
        gram_.learn(trial->next.b - trial->at.b, trial->at.slope - trial->next.slope);
      }
      std::swap(trial->at, trial->next);
      const double left = violation_of(units, trial->lambda, trial->at.b, trial->at.slope);
      trial->rate = left / trial->violation;
      trial->violation = left;
      trial->halvings = 0;
      ++trial->steps;
    }
    if (!fresh || site->halvings > 0) return;
    adopt(*fresh);
    for (Trial* trial : trials) trial->rate = 0;
  }

  [[nodiscard]] Vector for_pass(const Vector& b) const {
    Vector own = b.cwiseProduct(times_);
    if (own.size() > 0) own[0] -= shift_.dot(b);
    return plan_->basis->solver_from_scaled(own);
  }

  void read(const Sums& sums, Iterate& point) const {
    point.loss = -sums.value / data_.weight;
    point.weight = sums.weight[0] / data_.weight;
    const Vector score = plan_->basis->scaled_from_solver(sums.score) / data_.weight;
    point.slope = score.cwiseProduct(times_) - (shift_ * score[0]);
    if (!point.slope.allFinite()) point.loss = kInfinity;
  }

  Sums evaluate(Iterate& point, Ask ask) {
    Sums sums = pass_.add_up({.ask = ask, .basis = plan_->basis, .coefficients = for_pass(point.b)},
                             [&](Block& block) {
                               block.load_response();
                               write_steering_terms(data_.family, block);
                             });
    read(sums, point);
    return sums;
  }

  void evaluate_all(std::span<Trial* const> trials) {
    if (trials.size() == 1) evaluate(trials[0]->next, Ask::score);
    if (trials.size() <= 1) return;
    std::vector<Vector> points;
    for (const Trial* trial : trials) points.push_back(for_pass(trial->next.b));
    const std::vector<Sums> sums = evaluate_abreast(data_, *plan_, points, Ask::score);
    for (std::size_t k = 0; k < trials.size(); ++k) read(sums[k], trials[k]->next);
  }

  void adopt(const Sums& sums) {
    constexpr double kSingleRounding = 1e-6;  // on the diagonal, this keeps the matrix positive
    const std::vector<int>& columns = plan_->basis->columns;
    const Matrix own = sums.information.whole() / data_.weight;
    const Index constant = std::ranges::find(columns, 0) - columns.begin();
    const bool shifted = (shift_.array() != 0).any();
    Matrix matrix = Matrix::Zero(times_.size(), times_.size());
    for (Index b = 0; b < own.cols(); ++b) {
      const int j = columns[b];
      for (Index a = 0; a < own.rows(); ++a) {
        const int i = columns[a];
        double entry = times_[i] * times_[j] * own(a, b);
        if (shifted) {
          entry += (shift_[i] * shift_[j] * own(constant, constant)) -
                   (shift_[i] * times_[j] * own(b, constant)) -
                   (shift_[j] * times_[i] * own(a, constant));
        }
        matrix(i, j) = entry;
      }
      if (rough_) matrix(j, j) *= 1 + kSingleRounding;
    }
    gram_.set(std::move(matrix), sums.weight[0] / data_.weight);
    descent_.forget_factor();
    waste_ = 0;
  }

  Data data_;
  Pass pass_;
  std::optional<Plan> plan_;
  Vector times_;
  Vector shift_;
  Gram gram_;
  Descent descent_;
  Iterate current_;

  std::size_t width_ = 1;  ///< the lambdas that share a pass
  bool rough_ = false;
  bool learns_ = false;  ///< X'WX from the steps
  double price_ = 0;     ///< of forming X'WX, in passes
  double waste_ = 0;
};

}  // namespace

std::unique_ptr<Solver> tall_solver(const Data& data) { return std::make_unique<TallSolver>(data); }

}  // namespace linkfit::net
