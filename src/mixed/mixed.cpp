#include "mixed/mixed.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/probability.h"

#include "mixed/report.h"

namespace linkfit::mixed {
namespace {

constexpr int kMostNodes = 100;
constexpr Index kMostCoefficients = 5'000;
constexpr double kMostSlopes = 2e8;

void check_groupings(const Problem& problem, const GroupedRows& rows) {
  const Layout& layout = *problem.shape.layout;
  const Family::Traits& traits = problem.family.traits();
  const bool single = traits.support.type == Support::Type::classes ||
                      (traits.support.type == Support::Type::proportion &&
                       problem.response.weight == problem.response.count);
  for (std::size_t g = 0; g < rows.effects.size(); ++g) {
    const GroupEffects& own = rows.effects[g];
    const std::string& name = layout.groupings[own.grouping].name;
    const auto levels = static_cast<double>(rows.structure.groupings[g].levels);
    if (levels < 2)
      refuse(
          "{} has only one level in the rows that are fitted, so no variance between its groups "
          "can be estimated. Remove its random effect.",
          name);
    if (levels >= problem.response.count &&
        (single || traits.name == "gaussian" || traits.name == "lognormal"))
      refuse(
          "{} has a level for each row, so its variance can't be told from that of the rows "
          "themselves. Remove its random effect, or name a column with several rows in a group.",
          name);
    std::vector<std::pair<int, std::string>> seen;
    for (const auto [term, column, predictor] : own.columns) {
      const std::pair entry(predictor, layout.random[term].columns.column_names[column]);
      if (std::ranges::contains(seen, entry))
        refuse("{0} has the random effect {1} twice. Remove one, as in (1 | {0}) + (0 + x | {0}).",
               name, entry.second);
      seen.push_back(entry);
    }
  }
}

/// The likelihood, less what a `SpreadAnchor` takes.
class Held final : public Objective {
 public:
  Held(Laplace& laplace, std::optional<SpreadAnchor> anchor) : laplace_(laplace), anchor_(anchor) {}

  [[nodiscard]] double gap(const Vector& point) const {
    return anchor_->value(laplace_.rows.effects, laplace_.unpack(point)) - anchor_->at;
  }
  [[nodiscard]] double loss(const Vector& point) const {
    return anchor_ ? anchor_->strength * std::pow(gap(point), 2) / 2 : 0;
  }
  [[nodiscard]] Vector slopes(Vector point) const {
    Vector slopes = Vector::Zero(point.size());
    for (Index j = 0; j < point.size() - laplace_.outer.size(); ++j) {
      const double here = point[j];
      const double step = 1e-6 * limits_[j];
      point[j] = here + step;
      const double above = gap(point);
      point[j] = here - step;
      slopes[j] = (above - gap(point)) / (2 * step);
      point[j] = here;
    }
    return slopes;
  }

  void add_to(AscentPlan& plan) {
    limits_ = plan.limits;
    if (anchor_)
      plan.curvature += anchor_->strength * slopes(plan.start) * slopes(plan.start).transpose();
  }

  double evaluate(const Vector& point, Vector& gradient) override {
    const double value = laplace_.evaluate(point, gradient);
    if (anchor_) gradient -= anchor_->strength * gap(point) * slopes(point);
    return value - loss(point);
  }

 private:
  Laplace& laplace_;
  std::optional<SpreadAnchor> anchor_;
  Vector limits_;
};

/// The roots without the entries that change the log-likelihood by less than `least`.
Roots without_faint(const Laplace& laplace, Roots roots, double least) {
  const Structure& structure = laplace.rows.structure;
  each_entry(laplace.rows.triangles, [&](std::size_t g, Index i, Index j) {
    const double information = structure.own_blocks(g, laplace.conditional.gram)
                                   .col(i + (i * roots[g].rows()))
                                   .lpNorm<1>();
    if (roots[g](i, j) * roots[g](i, j) * information < least) roots[g](i, j) = 0;
  });
  return roots;
}

bool is_singular(const Roots& roots) {
  return std::ranges::any_of(
      roots, [](const Matrix& root) { return (root.diagonal().array() == 0).any(); });
}

}  // namespace

MixedProblem::MixedProblem(const Problem& problem, Pass& pass,
                           const std::vector<std::uint8_t>& kept, Method method)
    : problem(problem), pass(pass), rows(pass, problem.shape, kept), method(method) {
  check_groupings(problem, rows);
  if (method.nodes < 1 || method.nodes > kMostNodes)
    refuse("--quadrature cannot be {}. Give 1 to {}.", method.nodes, kMostNodes);
  if (method.nodes > 1 && (rows.effects.size() > 1 || rows.effects[0].width() > 1))
    refuse(
        "--quadrature is for one random effect of one grouping, such as (1 | group). Leave it "
        "out.");
  const Index size = problem.shape.size();
  if (size > kMostCoefficients || static_cast<double>(size * rows.structure.size()) > kMostSlopes) {
    refuse(
        "The model has {} coefficients and {} random effects. The limits are {} coefficients, and "
        "{:.0f} for the "
        "product. Make a factor of many levels a random effect too.",
        size, rows.structure.size(), kMostCoefficients, kMostSlopes);
  }
}

Maximum MixedProblem::start_for(const Refit& plan, Workers& workers) const {
  // Groups don't change which rows are separated, but may take a spread or extra zeros off a limit.
  const bool holds =
      problem.family.size() == 1 || problem.family.traits().support.type == Support::Type::classes;
  Pass own = pass.plain(workers);
  return inner_start(problem.through(own), plan, holds);
}

MixedMaximum MixedProblem::climb(Maximum start, Roots roots, const Change& change, double unit,
                                 bool to_report, Workers& workers) const {
  constexpr double kNothing = 1e-6;
  constexpr double kDoubtful = 1e-2;
  start.point.basis = without_diagonal(*start.point.basis);
  const Basis& basis = *start.point.basis;
  Laplace laplace(rows, change.y != nullptr ? *change.y : rows.y, pass, problem.shape,
                  problem.family, start.point.basis, method, workers);
  for (const auto& [model, at, strength] : change.plan.anchors)
    laplace.modes.tethers.push_back(
        {to_dense(Readout(problem.shape, basis).of(model), basis.size()), at, strength / unit});
  AscentPlan plan = open(laplace, problem.shape, basis, problem.response.count,
                         {1, std::move(roots), start.point.coefficients}, change.opening);
  if (change.jolt > 0) jolt(plan, change.jolt);
  Held held(laplace, change.anchor);
  held.add_to(plan);
  Doubts doubts(laplace);
  if (to_report && method.linear) plan.probed = [&](Index column) { doubts.note(column); };
  if (!to_report) {
    plan.doubts = [&](const Vector& point) {
      return is_singular(without_faint(laplace, laplace.unpack(point).roots, kDoubtful));
    };
  }
  Summit summit = ascend(held, plan);

  MixedMaximum found{std::move(start), 0, laplace.unpack(summit.point)};
  const Roots clean = without_faint(laplace, found.parameters.roots, kNothing);
  found.singular = is_singular(clean);
  if (found.singular && !change.anchor) {
    found.parameters.roots = clean;
    Vector unused;
    summit.value = laplace.evaluate(laplace.pack(found.parameters), unused);
  }
  found.fixed.iterations = summit.iterations;
  found.fixed.point.coefficients = found.parameters.coefficients = laplace.modes.coefficients;
  const double value = summit.value + held.loss(summit.point) +
                       (laplace.first_entry() == 0 ? laplace.conditional.constant(0).value : 0);
  Vector unused = Vector::Zero(basis.size());
  found.log_lik = value + laplace.modes.pull(unused);
  found.fixed.sums.value = value * (to_report ? found.parameters.dispersion : unit);
  if (!to_report) return found;

  // A coefficient that the likelihood has let go of may be at a limit, as an infinite theta is.
  if (Spectrum(summit.information).values[0] < 1e3 * kFlat) {
    Pass own = pass.plain(workers);
    Probe probe(found.fixed.point, found.fixed.identified);
    Step step;
    step.move = found.fixed.point.coefficients - laplace.unpack(plan.start).coefficients;
    step.reach = 1;
    if (std::optional<Separation> separation =
            Separation::find(problem.through(own), probe, step, false)) {
      found.fixed.separation = std::move(separation);
      found.fixed.point = std::move(probe.point);
      return climb(std::move(found.fixed), {}, change, unit, true, workers);
    }
  }
  report(laplace, summit, doubts, found);
  return found;
}

MixedMaximum MixedProblem::best_of_openings(const Maximum& start, Change change, double unit,
                                            bool to_report, Workers& workers) const {
  constexpr double kCollinear = 2;
  constexpr double kBetter = 1e-5;
  constexpr int kMostJolts = 12;
  bool collinear = false;
  for (std::size_t g = 0; g < rows.effects.size(); ++g)
    collinear |= rows.effects[g].width() > 1 && stretches_of(rows, g).maxCoeff() > kCollinear;
  const bool bumpy =
      problem.family.traits().has(Predictor::Role::zero) && problem.rows <= kManyRows;
  std::optional<MixedMaximum> best;
  std::exception_ptr failure;
  const auto attempt = [&](Opening opening) {
    change.opening = opening;
    try {
      MixedMaximum found = climb(start, {}, change, unit, to_report, workers);
      if (!best || found.log_lik > best->log_lik + kBetter) best = std::move(found);
    } catch (const FitError&) {
      if (!failure) failure = std::current_exception();
    }
  };
  attempt(Opening::usual);
  if (collinear) attempt(Opening::wide);
  if (!best || bumpy || collinear) attempt(Opening::narrow);
  // A maximum may lie among spikes, which draw in most climbs.
  for (change.jolt = 1; bumpy && !best && change.jolt <= kMostJolts; ++change.jolt)
    attempt(Opening::usual);
  if (!best && problem.family.traits().has(Predictor::Role::zero)) {
    throw FitError(
        "Laplace's approximation has no maximum here. With extra zeros, that happens when a group "
        "of only zeros may be either empty or low. Use sample, which needs no approximation, or a "
        "hurdle, or fewer random effects.");
  }
  if (!best) std::rethrow_exception(failure);
  return std::move(*best);
}

MixedMaximum MixedProblem::maximise(Workers& workers, bool to_report) const {
  const Change none{{.in_use = std::vector<bool>(problem.shape.size(), true)}};
  return best_of_openings(start_for(none.plan, workers), none, 1, to_report, workers);
}

MixedMaximum MixedProblem::refit(const MixedMaximum& whole, const Change& change,
                                 Workers& workers) const {
  const Refit& plan = change.plan;
  const double unit = whole.parameters.dispersion;
  const bool warm = plan.start.basis && (plan.start.basis->limit.empty() || change.anchor);
  const Maximum start =
      warm ? Maximum{plan.start, plan.in_use, {}, {}, {}} : start_for(plan, workers);
  try {
    return climb(start, whole.singular ? Roots{} : whole.parameters.roots, change, unit, false,
                 workers);
  } catch (const FitError&) {
    return best_of_openings(start, change, unit, false, workers);
  }
}

std::shared_ptr<const Effects> MixedProblem::draw(const MixedMaximum& whole,
                                                  const Vector& coefficients, Random& random,
                                                  Workers& workers) const {
  Laplace laplace(rows, rows.y, pass, problem.shape, problem.family, whole.fixed.point.basis,
                  method, workers);
  const auto& [dispersion, roots, estimates] = whole.parameters;
  Modes& modes = laplace.modes;
  modes.coefficients = coefficients;
  if (!modes.find(roots, {}, dispersion, 1e-6)) return whole.effects;
  const Vector noise =
      Vector::NullaryExpr(modes.u.size(), [&] { return normal_quantile(uniform(random)); });
  const Vector drawn =
      rows.structure.times(roots, modes.u + (std::sqrt(dispersion) * modes.factor.colour(noise)));
  auto effects = std::make_shared<Effects>(*whole.effects);
  for (std::size_t g = 0; g < effects->size(); ++g)
    (*effects)[g].modes = rows.structure.groupings[g].of(drawn);
  return effects;
}

}  // namespace linkfit::mixed
