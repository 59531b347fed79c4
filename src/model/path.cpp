#include "linkfit/path.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "model/fold_data.h"
#include "model/path_state.h"
#include "model/penalised.h"
#include "model/summary.h"

namespace linkfit {
namespace {

constexpr int kUsualSteps = 100;

net::Schedule schedule_of(const PathOptions& options) {
  constexpr int kMostSteps = 10'000;
  net::Schedule schedule{options.lambdas, options.steps.value_or(kUsualSteps), options.min_ratio,
                         true};
  std::ranges::for_each(schedule.lambdas, net::check_lambda);
  if (!options.lambdas.empty() && (options.steps || options.min_ratio))
    refuse("--steps and --min-ratio make the lambdas. Leave out those, or --lambda.");
  if (!options.lambdas.empty()) schedule.steps = static_cast<int>(options.lambdas.size());
  if (schedule.steps < 1 || schedule.steps > kMostSteps)
    refuse("A path cannot have {} lambdas. Give it 1 to {}.", schedule.steps, kMostSteps);
  if (options.min_ratio && !(*options.min_ratio > 0 && *options.min_ratio < 1))
    refuse("--min-ratio cannot be {}. Give a number between 0 and 1.", *options.min_ratio);
  if (!options.folds && !(options.group.empty() && options.choose.empty()))
    refuse("--group and --choose are for cross-validation. Add --folds, or leave them out.");
  choice_of("--choose", options.choose, {"min", "1se"});
  seed_value(options.seed);
  std::ranges::sort(schedule.lambdas, std::greater());
  schedule.lambdas.erase(std::ranges::unique(schedule.lambdas).begin(), schedule.lambdas.end());
  return schedule;
}

/// The same design on those of its rows that the mask has.
LearntDesign on_rows_of(const LearntDesign& learnt, const RowMask& mask) {
  const auto masked = [mask](std::span<const Frame> frames) {
    std::vector<Frame> own(frames.begin(), frames.end());
    for (Frame& frame : own) {
      frame.keep.resize(frame.rows, 1);
      for (std::size_t row = 0; row < frame.rows; ++row)
        frame.keep[row] &= (*mask)[frame.first_row + row];
    }
    return own;
  };
  LearntDesign part{learnt.design,
                    Frames([whole = learnt.frames, masked](const auto& visit) {
                      whole.scan([&](std::span<const Frame> frames) { visit(masked(frames)); });
                    }),
                    {}};
  if (learnt.frames.is_resident())
    learnt.frames.scan(
        [&](std::span<const Frame> frames) { part.frames = Frames(masked(frames)); });
  part.rows.kept = std::ranges::count(part.frames.kept(), 1);
  return part;
}

/// A fold's rows, as the model of the others predicts them.
struct FoldDeviances {
  double weight = 0;
  std::vector<double> deviances;  ///< for as many of the lambdas as had a minimum
};

/// The design is learnt from the other folds. Only its levels are those of all the rows: one that
/// the others lack has a column of zeros there, and so a coefficient of 0.
FoldDeviances hold_out(const Spec& spec, const FoldData& parts, const net::Schedule& schedule,
                       Workers& workers) {
  const LearntDesign whole =
      Design::learn(parts.design, *parts.others, Design::Check::always, workers);
  const FamilyPtr family = family_for(spec, whole.design.layout(), kUndefined);
  const LearntDesign others = on_rows_of(whole, parts.design.teachers);
  const net::Trace trace =
      trace_of(spec, others, View(spec, others, family, workers), workers, {schedule, false});

  LearntDesign own{whole.design,
                   whole.design.apply(*parts.held, workers,
                                      {.response = true, .unseen = Unseen::pooled}, parts.inside),
                   {}};
  own.rows.kept = std::ranges::count(own.frames.kept(), 1);
  if (own.rows.kept == 0) return {0, std::vector<double>(trace.minima.size())};
  const View view(spec, own, family, workers);
  return {view.response.weight,
          net::deviances_on({own.frames, view.shape, *family, view.coding.value_of_level, workers,
                             view.problem.rows, view.response.weight},
                            trace)};
}

std::vector<FoldDeviances> hold_out_each(const PathState& state, const Source& data,
                                         const LearntDesign& learnt, Pass& pass, Workers& workers) {
  constexpr std::size_t kMostRowsAlone = 20'000;  // more keep all the threads busy
  const PathOptions& options = state.options;
  const Dealer dealer(data, learnt, pass, options.folds, options.group, options.seed);
  const std::vector<Fold> folds = dealer.deal();
  const net::Schedule schedule{cells_of(state.trace.minima, &net::Minimum::lambda)};
  std::vector<FoldDeviances> all(folds.size());
  const auto work = [&](std::size_t fold, Workers& own) {
    const auto where = [&](const Error& error) {
      return fmt::format("Without fold {} of {}: {}", fold + 1, folds.size(), error.what());
    };
    try {
      all[fold] = hold_out(state.blank.spec, dealer.without(folds[fold]), schedule, own);
    } catch (const InputError& error) {
      throw InputError(where(error));
    } catch (const FitError& error) {
      throw FitError(where(error));
    }
    workers.advance();
  };
  workers.begin("Cross-validating", all.size());
  if (learnt.rows.kept <= kMostRowsAlone && learnt.frames.is_resident()) {
    workers.for_each(all.size(), [&](std::size_t fold) {
      Workers alone = workers.alone();
      work(fold, alone);
    });
  } else {
    for (std::size_t fold = 0; fold < all.size(); ++fold) work(fold, workers);
  }
  return all;
}

/// The error is that of a weighted mean of the folds' own means.
void add_held_out(const std::vector<FoldDeviances>& folds, std::size_t place, PathStep& step) {
  double weight = 0;
  double deviance = 0;
  for (const FoldDeviances& fold : folds) {
    if (place >= fold.deviances.size()) return;
    weight += fold.weight;
    deviance += fold.deviances[place];
  }
  step.cv_deviance = deviance / weight;
  double squares = 0;
  for (const FoldDeviances& fold : folds) {
    if (fold.weight > 0)
      squares +=
          fold.weight * std::pow((fold.deviances[place] / fold.weight) - step.cv_deviance, 2);
  }
  step.cv_std_error = std::sqrt(squares / weight / static_cast<double>(folds.size() - 1));
}

void choose_lambda(PathState& state) {
  const std::vector<PathStep>& steps = state.steps;
  const auto best = std::ranges::min_element(steps, {}, [](const PathStep& step) {
    return std::pair(std::isnan(step.cv_deviance) ? kInfinity : step.cv_deviance, -step.lambda);
  });
  if (!std::isfinite(best->cv_deviance)) {
    throw FitError(
        "At no lambda do all the folds have a finite held-out deviance. Use larger lambdas, or the "
        "log or logit link.");
  }
  const auto sparsest = std::ranges::max_element(steps, {}, [&](const PathStep& step) {
    return step.cv_deviance <= best->cv_deviance + best->cv_std_error ? step.lambda : -1;
  });
  state.choice = PathState::Choice{static_cast<std::size_t>(best - steps.begin()),
                                   static_cast<std::size_t>(sparsest - steps.begin())};
  if (std::ranges::any_of(steps, [](const PathStep& own) { return std::isnan(own.cv_deviance); })) {
    state.notes.push_back({"path_cut_short",
                           "Some fold reached no minimum at the smallest lambdas, so they have no "
                           "held-out deviance and were not chosen from."});
  }
  const bool ran_out = std::ssize(steps) == state.options.steps.value_or(kUsualSteps);
  if (state.options.lambdas.empty() && ran_out && steps.size() > 1 && best + 1 == steps.end()) {
    state.notes.push_back({"path_end",
                           "The held-out deviance is least at the end of the path, so a smaller "
                           "lambda may do better still. Go further with a smaller --min-ratio."});
  }
}

Path path_on(const Spec& spec, const Source& data, const LearntDesign& learnt,
             const PathOptions& options, Workers& workers) {
  const net::Schedule schedule = schedule_of(options);
  View view(spec, learnt, family_for(spec, learnt.design.layout(), kUndefined), workers);
  workers.begin("Fitting", schedule.steps);
  net::Trace trace = trace_of(spec, learnt, view, workers, {schedule, !options.lambdas.empty()});
  auto state = std::make_shared<PathState>(
      PathState{penalised_blank(spec, learnt, view, trace), std::move(trace), options});
  const std::vector<net::Minimum>& minima = state->trace.minima;
  state->notes = state->blank.estimates.notes;
  if (const std::optional<double> failed = state->trace.failed) {
    state->notes.push_back(
        {"path_cut_short", "The path ends early. " + no_minimum(*failed, *view.family)});
  }

  const std::vector<FoldDeviances> folds =
      options.folds ? hold_out_each(*state, data, learnt, view.pass, workers)
                    : std::vector<FoldDeviances>();
  for (const double lambda :
       options.lambdas.empty() ? cells_of(minima, &net::Minimum::lambda) : options.lambdas) {
    const auto own =
        std::ranges::lower_bound(minima, lambda, std::greater(), &net::Minimum::lambda);
    state->places.push_back(own - minima.begin());
    state->steps.push_back({lambda, own->deviance, own->objective, nonzero_in(*own, state->blank)});
    if (options.folds) add_held_out(folds, state->places.back(), state->steps.back());
  }
  if (options.folds) {
    choose_lambda(*state);
    state->notes.append_range(notes_on_externals(spec));
  }
  return Path(std::move(state));
}

void check_step(const PathState& state, std::size_t step) {
  if (step >= state.steps.size())
    refuse("The path has {} steps, and no step {} from 0. Give a smaller one.", state.steps.size(),
           step);
}

}  // namespace

Path path(const Spec& spec, const Source& data, const PathOptions& options,
          const Control& control) {
  schedule_of(options);  // refuses wrong options before any work
  Spec own = spec;
  own.penalty = spec.penalty.value_or(ElasticNet{});
  own.penalty->lambda.reset();
  Workers workers(control);
  const DesignSpec design = design_spec(own);
  const LearntDesign trusting = Design::learn(design, data, Design::Check::on_trust, workers);
  try {
    return path_on(own, data, trusting, options, workers);
  } catch (const InputError&) {
    // The cause may be a missing value that was not looked for.
    if (!trusting.rows.unchecked) throw;
  }
  return path_on(own, data, Design::learn(design, data, Design::Check::always, workers), options,
                 workers);
}

const std::vector<PathStep>& Path::steps() const { return state_->steps; }
const std::vector<Note>& Path::notes() const { return state_->notes; }

const std::vector<std::string>& Path::terms() const {
  return state_->blank.design.layout().predictors[0].column_names;
}

std::vector<double> Path::coefficients(std::size_t step) const {
  check_step(*state_, step);
  std::vector<double> all(terms().size());
  for (const auto [column, value] : state_->minimum(step).coefficients) all[column] = value;
  return all;
}

std::optional<std::size_t> Path::chosen() const {
  if (const auto& choice = state_->choice)
    return state_->options.choose == "1se" ? choice->within_error : choice->least;
  return steps().size() == 1 ? std::optional<std::size_t>(0) : std::nullopt;
}

Model Path::model(std::optional<std::size_t> step) const {
  if (!step) step = chosen();
  if (!step) {
    refuse(
        "The path has {} lambdas, and none is chosen. Choose by cross-validation with --folds, or "
        "give one --lambda.",
        steps().size());
  }
  check_step(*state_, *step);
  return Model(penalised_model(state_->blank, state_->trace, state_->minimum(*step)));
}

}  // namespace linkfit
