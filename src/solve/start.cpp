#include "solve/start.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "base/errors.h"

namespace linkfit {
namespace {

/// Centres and scales need only be about right: blends mend the rest.
void glance(const Problem& problem, const std::vector<bool>& in_use, Basis& basis) {
  constexpr double kRows = 15;
  const Shape& shape = problem.shape;
  const Sample sample{1, static_cast<std::size_t>(std::max(problem.rows / kRows, 1.0))};
  auto numbers = problem.data.evaluate({.ask = Ask::numbers, .sample = sample}).numbers;
  for (std::size_t group = 0; group < numbers.size(); ++group) {
    std::vector<double>& values = numbers[group];
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (values.empty()) continue;
    const ColumnGroup& columns = *shape.groups[group].columns;
    const Shape::Part& part = shape.predictors[shape.groups[group].predictor];
    const auto middle = values.begin() + (std::ssize(values) / 2);
    std::ranges::nth_element(values, middle);
    const double centre = columns.factors.empty() && has_constant(part, in_use) ? *middle : 0;
    double spread = 0;
    for (const double value : values) spread = std::max(spread, std::abs(value - centre));
    if (spread == 0) spread = std::abs(centre);
    // A power of two scales without rounding.
    const double scale = std::isnormal(spread) ? std::ldexp(1, -std::ilogb(spread)) : 1;
    for (const int column : columns.column_of_cell) {
      if (column < 0) continue;
      basis.centre[part.first + column] = centre;
      basis.scale[part.first + column] = scale;
    }
  }
}

/// A sample of the rows, with a weak pull towards a point, so that a level that the sample misses
/// or separates stays near its start.
class PulledSample final : public Evaluator {
 public:
  PulledSample(const Problem& problem, Sample sample, const Point& towards)
      : data_(problem.data),
        shape_(problem.shape),
        sample_(sample),
        towards_(towards),
        rows_(problem.rows * static_cast<double>(sample.run) / static_cast<double>(sample.period)) {
  }

  Sums evaluate(const Request& request) override {
    Request sampled = request;
    sampled.sample = sample_;
    Sums sums = data_.evaluate(sampled);
    for (int position = 0; position < sums.score.size(); ++position) {
      const int column = towards_.basis->columns[position];
      if (column == 0 && shape_.predictors[0].layout->intercept) continue;
      const int k = shape_.predictor_of(column);
      const double strength =
          shape_.predictors[k].unit_free ? kStrength : kRows * row_weight(sums, k);
      const double gap = request.coefficients[position] - towards_.coefficients[position];
      sums.value -= strength * gap * gap / 2;
      sums.score[position] -= strength * gap;
      if (sums.information.size() > 0) sums.information.at(position, position) += strength;
    }
    return sums;
  }

  [[nodiscard]] double rows() const { return rows_; }

 private:
  static constexpr double kStrength = 2;
  static constexpr double kRows = 0.1;

  /// Fixed by the first pass, so that the objective doesn't change.
  double row_weight(const Sums& sums, int k) {
    if (first_weights_.size() == 0) first_weights_ = sums.weight;
    return first_weights_[k] / rows_;
  }

  Evaluator& data_;
  const Shape& shape_;
  Sample sample_;
  const Point& towards_;
  double rows_;
  Vector first_weights_;
};

/// One step of weighted least squares, which absorbs the offset and settles the rank.
void least_squares(const Problem& problem, const Newton::Goal& goal, Request request,
                   Probe& probe) {
  probe.sums = probe.evaluate(problem, request);
  goal.provisional ? probe.refactor_plainly() : probe.refactor(problem, request);
  probe.point.coefficients += probe.factor.solve(probe.sums.score);
}

/// From the constant fit, Newton's step is least squares, u = x'b. Were u normal, the maximum would
/// be a + t u with E mu(a + t u) the mean response and t E mu'(a + t u) = mu'(constant), by Stein's
/// lemma. That is mostly so near the truth that it saves a pass.
bool leap_from_constant(const Problem& problem, const Start& start, Probe& probe) {
  constexpr double kMostStretch = 3;
  const Link& link = problem.family.link();
  const Basis& basis = *probe.point.basis;
  if (problem.family.size() > 1 || !link.traits().probability ||
      !problem.family.traits().reports_observed ||
      problem.family.traits().support.type != Support::Type::proportion || basis.size() < 2 ||
      !problem.shape.predictors[0].layout->intercept) {
    return false;
  }
  const Vector step = probe.factor.solve(probe.sums.score);
  const double spread = std::sqrt(step.dot(probe.sums.score) / probe.sums.weight[0]);
  static const auto kNodes =
      [] {  // of the trapezoid rule for a normal variable, with their weights
        Eigen::Array<double, kRowMultiple, 2> nodes;
        nodes.col(0).setLinSpaced(-4.5, 4.5);
        nodes.col(1) = (-nodes.col(0).square() / 2).exp();
        nodes.col(1) /= nodes.col(1).sum();
        return nodes;
      }();
  using Values = Eigen::Array<double, kRowMultiple, 1>;
  const double flat_slope = link.at(start.predictors[0]).slope;
  double centre = start.predictors[0];
  double stretch = 1;
  Curves mu;
  for (int turn = 0; turn < 4; ++turn) {
    const Values eta = centre + (stretch * spread * kNodes.col(0));
    link.mean(kRowMultiple, eta.data(), mu);
    const double slope = (Values::Map(mu.slope) * kNodes.col(1)).sum();
    centre += (start.mean - (Values::Map(mu.value) * kNodes.col(1)).sum()) / slope;
    stretch = flat_slope / slope;
  }
  if (!(stretch > 0 && stretch < kMostStretch && std::isfinite(centre))) return false;
  probe.point.coefficients += stretch * step;
  probe.point.coefficients[basis.diagonal] += centre - start.predictors[0];
  return true;
}

/// Begins at the constant fit, or beyond it if that is better.
bool begin_at_constant(const Problem& problem, const Newton::Goal& goal, const Start& start,
                       Newton& newton) {
  if (!newton.begin(problem, goal)) return false;
  Probe& probe = newton.probe();
  const Point constant = probe.point;
  const double value = probe.sums.value;
  if (goal.provisional || !leap_from_constant(problem, start, probe)) return true;
  if (newton.begin(problem, goal) && probe.sums.value > value) return true;
  if (probe.point.basis->columns == constant.basis->columns) probe.point = constant;
  return newton.begin(problem, goal);
}

/// Tries the rows' own guesses, then a constant, then pulls in what is out of bounds.
bool begin_cold(const Problem& problem, const Newton::Goal& goal,
                const std::shared_ptr<const Start>& start, Newton& newton) {
  constexpr int kMostRepairs = 200;
  const bool at_guess =
      start->trust == 0 &&
      std::ranges::all_of(problem.shape.predictors, [&](const Shape::Part& part) {
        return has_constant(part, newton.probe().identified) && part.layout->offsets.empty();
      });
  if (at_guess || problem.family.traits().quadratic)
    return begin_at_constant(problem, goal, *start, newton);
  const Ask ask = goal.provisional ? Ask::rough_information : Ask::information;
  least_squares(problem, goal, {.ask = ask, .terms = Terms::start, .start = start}, newton.probe());
  if (newton.begin(problem, goal)) return true;
  const auto flat = std::make_shared<const Start>(Start{start->predictors, start->mean, 0});
  for (int attempt = 0; attempt < (goal.provisional ? 1 : kMostRepairs); ++attempt) {
    const Terms terms = attempt == 0 ? Terms::start : Terms::repair;
    least_squares(problem, goal, {.terms = terms, .start = flat}, newton.probe());
    if (newton.begin(problem, goal)) return true;
  }
  return false;
}

/// The samples to climb on, smallest first. Runs of rows keep reading cheap, and many runs keep a
/// sample of sorted data fair.
std::vector<Sample> samples_for(const Problem& problem, const Basis& basis) {
  constexpr double kRuns = 256;
  constexpr double kLastShare = 1.0 / 8;
  if (problem.family.traits().quadratic || problem.shape.coupled) return {};
  std::vector<Sample> samples;
  const auto add = [&](double rows) {
    const auto run =
        std::bit_floor(static_cast<std::size_t>(std::clamp(rows / kRuns, 32.0, 512.0)));
    samples.push_back({run, run * static_cast<std::size_t>(problem.rows / rows)});
  };
  // Where information is dear, one step on a larger sample saves a pass over all the rows.
  const PassCost cost(problem.shape, basis);
  const bool dear = cost.exact > 2 * cost.score;
  const double first = std::max({problem.rows / (dear ? 64 : 32), 24.0 * basis.size(), 4096.0});
  if (first <= problem.rows / 4) add(first);
  if (dear && first <= problem.rows * kLastShare / 3) add(problem.rows * kLastShare);
  return samples;
}

/// Climbs on ever larger samples, and begins on all the rows from there.
bool begin_warm(const Problem& problem, const Newton::Goal& goal,
                const std::shared_ptr<const Start>& start, std::span<const Sample> samples,
                Newton& newton) {
  const Point first = newton.probe().point;
  // Beyond this reach a sample's own noise is all that is left.
  Newton::Goal roughly{
      .reach = 0.3, .to_report = false, .provisional = true, .most_iterations = 12};
  for (const Sample& sample : samples) {
    PulledSample pulled(problem, sample, first);
    Problem part = problem.through(pulled);
    part.rows = pulled.rows();
    if (&sample == &samples.front()) {
      if (!begin_cold(part, roughly, start, newton)) return false;
      newton.learn_bend(part);
    } else {
      roughly.reach = 3;
      if (!newton.begin(part, roughly)) return false;
    }
    if (newton.climb(part, roughly) == Newton::Stop::converged) newton.finish(part);
    if (&sample == &samples.back()) return newton.begin_after(part, problem, goal);
  }
  return false;
}

}  // namespace

Point first_point(const Problem& problem, const Start& start, const std::vector<bool>& in_use) {
  const Shape& shape = problem.shape;
  auto basis =
      std::make_shared<Basis>(Basis{Vector::Zero(shape.size()), Vector::Ones(shape.size())});
  basis->use(shape, in_use);
  if (!std::ranges::all_of(basis->columns,
                           [&](int column) { return shape.is_indicator(column); })) {
    glance(problem, in_use, *basis);
  }
  Vector coefficients = Vector::Zero(basis->size());
  for (int position = 0; position < basis->size(); ++position) {
    const int column = basis->columns[position];
    if (shape.in_constant(column))
      coefficients[position] = start.predictors[shape.predictor_of(column)];
  }
  return {std::move(basis), std::move(coefficients)};
}

Newton begin_newton(const Problem& problem, const Newton::Goal& goal,
                    const std::shared_ptr<const Start>& start, const std::vector<bool>& in_use) {
  Probe first(first_point(problem, *start, in_use), in_use);
  if (const std::vector<Sample> samples = samples_for(problem, *first.point.basis);
      !samples.empty()) {
    Newton newton(problem.shape, first);
    if (begin_warm(problem, goal, start, samples, newton)) return newton;
  }
  Newton newton(problem.shape, std::move(first));
  if (begin_cold(problem, goal, start, newton)) {
    if (problem.shape.absorbs()) newton.learn_bend(problem);
    return newton;
  }
  throw FitError(fmt::format(
      "No coefficients were found for which the {} link gives every row a valid mean. Add an "
      "intercept, check the offset, or use a link without bounds, such as log or logit.",
      problem.family.link().name()));
}

}  // namespace linkfit
