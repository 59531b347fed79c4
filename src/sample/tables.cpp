// A posterior's summaries and draws.

#include <algorithm>

#include "model/random_effects.h"
#include "model/summary.h"
#include "sample/state.h"

namespace linkfit {
namespace {

using Style = ResultColumn::Style;

/// Its sorted draws are the quantiles that the tables show.
Mixing briefly(const Mixing& mixing, double level) {
  Mixing own = mixing;
  own.sorted = std::vector(3, kUndefined);
  if (!mixing.sorted.empty())
    own.sorted = std::vector{mixing.quantile((1 - level) / 2), mixing.quantile(0.5),
                             mixing.quantile((1 + level) / 2)};
  return own;
}

void add_columns(const std::vector<Mixing>& all, double level, ResultTable& table) {
  const auto quantile = [&](int which) {
    return cells_of(all, [&](const Mixing& own) { return own.sorted[which]; });
  };
  const auto [lower, upper] = limit_labels(level);
  table.columns.insert(
      table.columns.end(),
      {{"mean", "Mean", cells_of(all, &Mixing::mean)},
       {"sd", "Std. dev.", cells_of(all, &Mixing::sd)},
       {"median", "Median", quantile(1)},
       {"lower", lower, quantile(0)},
       {"upper", upper, quantile(2)},
       {"r_hat", "R-hat", cells_of(all, &Mixing::rhat), Style::statistic},
       {"ess_bulk", "Bulk ESS", cells_of(all, &Mixing::ess_bulk), Style::count},
       {"ess_tail", "Tail ESS", cells_of(all, &Mixing::ess_tail), Style::count},
       {"mcse_mean", "MC error", cells_of(all, &Mixing::mcse_mean), Style::p_value},
       {"mcse_sd", "MC error of sd", cells_of(all, &Mixing::mcse_sd), Style::hidden}});
}

Result described(const PosteriorState& state, double level) {
  interval_multiple(level, 1);  // which checks it
  const ModelState& model = *state.model;
  const Run& run = state.run;
  const double divergences = run.divergences.sum();
  Result result{.values = {{"formula", model.spec.formula},
                           {"family", model.family->traits().name},
                           {"link", model.family->link().name()},
                           whole_number("nobs", model.estimates.nobs),
                           whole_number("chains", state.options.chains),
                           whole_number("draws", state.options.draws),
                           whole_number("thinning", run.thinning),
                           whole_number("divergences", divergences),
                           seed_value(state.options.seed),
                           {"level", level}},
                .heading = heading_of(model),
                .notes = model.estimates.notes};
  std::erase_if(result.heading, [](const Line& line) { return line.label == "Method"; });
  result.heading.push_back(
      {"Draws",
       fmt::format("{} from each of {} chain{}, with {:.0f} divergence{}", state.options.draws,
                   state.options.chains, state.options.chains == 1 ? "" : "s", divergences,
                   divergences == 1 ? "" : "s")});
  if (run.thinning > 1) {
    result.notes.push_back(
        {"extended",
         fmt::format(
             "The chains mixed slowly, so they ran {0} times as long, and one draw in {0} is kept.",
             run.thinning)});
  }
  if (divergences > 0) {
    result.notes.push_back({"divergences",
                            "Some iterations diverged, even with short steps. They are few and the "
                            "chains agree, but a far tail "
                            "may have too few draws. Tighter priors help."});
  }
  return result;
}

}  // namespace

const Spec& Posterior::spec() const { return state_->model->spec; }

Result Posterior::summary(const PosteriorOptions& options) const {
  Result result = described(*state_, options.level);
  ResultTable table{
      "posterior", "", {{"term", "Term", cells_of(state_->parameters, &Unknown::name)}}};
  add_columns(cells_of(state_->run.parameters,
                       [&](const Mixing& own) { return briefly(own, options.level); }),
              options.level, table);
  result.tables = {std::move(table), state_->priors};
  return result;
}

Result Posterior::group_effects(const PosteriorOptions& options, const Control& control) const {
  Result result = described(*state_, options.level);
  ResultTable table = group_labels(*state_->model);
  const std::vector<Unknown> effects = effects_of(*state_->model);
  const MixingGauge gauge(state_->options.draws, state_->options.chains);
  std::vector<Mixing> all(effects.size());
  Workers(control).for_each(all.size(), [&](std::size_t j) {
    all[j] = briefly(gauge.measure(state_->by_chain(effects[j])), options.level);
  });
  add_columns(all, options.level, table);
  result.tables.push_back(std::move(table));
  return result;
}

Result Posterior::draws() const {
  const Run& run = state_->run;
  ResultTable table{"draws", "", {}};
  const auto add = [&](const std::string& key, const Vector& values,
                       Style style = Style::estimate) {
    table.columns.push_back({key, key, std::vector(values.begin(), values.end()), style});
  };
  const int count = state_->options.draws;
  const int chains = state_->options.chains;
  add(".chain",
      Matrix(Vector::LinSpaced(chains, 1, chains).array().round().transpose().replicate(count, 1))
          .reshaped(),
      Style::data);
  add(".iteration", Vector::LinSpaced(count, 1, count).array().round().replicate(chains, 1),
      Style::data);
  for (const std::vector<Unknown>& list : {state_->parameters, effects_of(*state_->model)}) {
    for (const Unknown& own : list) {
      if (!own.is_aliased()) add(own.name, values_of(own, *state_->model, run.draws));
    }
  }
  add("lp__", run.log_densities);
  add("energy__", run.energies);
  add("divergent__", run.divergences.cwiseMin(1), Style::data);
  Result result;
  result.tables.push_back(std::move(table));
  return result;
}

}  // namespace linkfit
