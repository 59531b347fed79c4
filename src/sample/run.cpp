#include "sample/run.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.h"
#include "sample/nuts.h"

namespace linkfit {
namespace {

constexpr const char* kRemedy =
    "Give tighter priors with --prior, or use fewer terms or random effects, or a link without "
    "bounds.";

/// One chain, in the coordinates that the landscape has whitened.
class Runner final : public Objective {
 public:
  Runner(const Landscape& landscape, Workers& workers, bool alone)
      : land_(landscape), own_(workers.alone()), density_(landscape, alone ? own_ : workers) {}

  double evaluate(const Vector& x, Vector& gradient) override {
    const double value = density_.evaluate(point_of(x), gradient);
    constexpr double kNear = 30;
    at_bound_ = std::isnan(value) && x.lpNorm<Eigen::Infinity>() < kNear;
    gradient.head(land_.centre.size()) =
        land_.axes.transpose() * gradient.head(land_.centre.size());
    return value;
  }

  void begin(Random random) {
    constexpr int kMostHalvings = 60;
    Vector start(land_.centre.size() + (land_.rows != nullptr ? land_.rows->structure.size() : 0));
    Vector gradient;
    fill_normal(start, random);
    for (int halvings = 0; !std::isfinite(evaluate(start, gradient)); ++halvings) {
      if (halvings == kMostHalvings)
        throw FitError(fmt::format("The chains have no valid start. {}", kRemedy));
      start /= 2;
    }
    chain_.emplace(*this, std::move(start), random);
    chain_->warm_up(Chain::kShortWarmUp, {}, tick());
  }

  /// Writes its draws from `first` on. After a divergence it starts again with shorter steps.
  void fill(Run& run, Index first, Index count) {
    constexpr std::array kAcceptances{0.95, 0.99};
    for (Index s = first; s < first + count; ++s) {
      Transition transition;
      run.divergences[s] = 0;
      for (int step = 0; step < run.thinning; ++step) {
        transition = chain_->step();
        run.divergences[s] += transition.divergent && !at_bound_ ? 1 : 0;
        tick()();
      }
      run.draws.col(s) = density_.draw_at(point_of(chain_->position()));
      run.log_densities[s] = transition.log_density;
      run.energies[s] = transition.energy;
      if (run.divergences[s] > 0 && caution_ < kAcceptances.size()) {
        chain_->warm_up(2 * Chain::kShortWarmUp, kAcceptances[caution_++], tick());
        s = first - 1;
      }
    }
  }

 private:
  [[nodiscard]] Vector point_of(Vector x) const {
    x.head(land_.centre.size()) = land_.centre + (land_.axes * x.head(land_.centre.size()));
    return x;
  }
  Chain::Tick tick() {
    return [this] {
      constexpr double kGone = 1e9;  // standard errors
      own_.checkpoint();
      if (chain_->position().lpNorm<Eigen::Infinity>() > kGone)
        throw FitError(
            "A chain ran off to infinity, so the posterior is improper: the data don't bound a "
            "parameter whose prior is flat. Give it a proper prior.");
    };
  }

  const Landscape& land_;
  Workers own_;
  Density density_;
  std::optional<Chain> chain_;
  std::size_t caution_ = 0;
  /// The last step crossed a bound of the link. That ends a path as a divergence does, but hides
  /// nothing.
  bool at_bound_ = false;
};

/// The unknown that has mixed worst.
struct Worst {
  const Unknown* unknown = nullptr;
  double rhat = 1;
  double size = 0;
  double shortfall = 0;  ///< about how many times as long the chains should be
};

/// R-hat must be below 1.01, and both effective sizes above 400 (Vehtari and others 2021). Few
/// draws can't show that, and are asked for less.
Worst judge(PosteriorState& state, const std::vector<Unknown>& effects, Workers& workers) {
  const SampleOptions& options = state.options;
  const double least_size = std::min(400.0, options.draws * options.chains / 4.0);
  const double most_excess = std::max(0.01, 5.0 / options.draws);
  const MixingGauge gauge(options.draws, options.chains);
  const std::size_t count = state.parameters.size();
  std::vector<Worst> all(count + effects.size());
  state.run.parameters.assign(count, {});
  workers.for_each(all.size(), [&](std::size_t j) {
    const Unknown& unknown = j < count ? state.parameters[j] : effects[j - count];
    if (unknown.is_aliased()) return;
    Mixing mixing = gauge.measure(state.by_chain(unknown));
    const double size = std::min(mixing.ess_bulk, mixing.ess_tail);
    const double shortfall = std::max(least_size / size, (mixing.rhat - 1) / most_excess);
    all[j] = {&unknown, mixing.rhat, size,
              std::isnan(shortfall) ? std::numeric_limits<double>::infinity() : shortfall};
    if (j < count) state.run.parameters[j] = std::move(mixing);
  });
  return std::ranges::max(all, {}, &Worst::shortfall);
}

}  // namespace

void run_chains(const Landscape& landscape, PosteriorState& state, Workers& workers) {
  constexpr double kMostThinning = 32;
  constexpr double kMostDivergent = 0.01;
  const SampleOptions& options = state.options;
  const Index total = Index{options.draws} * options.chains;
  Run& run = state.run;
  run = {Matrix(landscape.layout.size, total), Vector(total), Vector(total), Vector(total), 1, {}};
  const std::vector<Unknown> effects = effects_of(*state.model);
  std::vector<std::optional<Runner>> runners(options.chains);
  while (true) {
    workers.begin("Sampling", runners.size());
    workers.for_each(runners.size(), [&](std::size_t c) {
      if (!runners[c])
        runners[c]
            .emplace(landscape, workers, runners.size() > 1)
            .begin(random_stream(options.seed, c));
      runners[c]->fill(run, static_cast<Index>(c) * options.draws, options.draws);
      workers.advance();
    });
    const double iterations = static_cast<double>(total) * run.thinning;
    if (run.divergences.sum() > kMostDivergent * iterations) {
      throw FitError(
          fmt::format("{:.0f} of {:.0f} iterations diverged, even with short steps, so the draws "
                      "may miss a part of the posterior. {}",
                      run.divergences.sum(), iterations, kRemedy));
    }
    const Worst worst = judge(state, effects, workers);
    if (worst.shortfall <= 1) return;
    if (run.thinning * worst.shortfall > kMostThinning) {
      throw FitError(
          fmt::format("The chains have not mixed: after {:.0f} iterations, {} has an R-hat of "
                      "{:.3f} and {:.0f} effective draws. {}",
                      iterations, worst.unknown->name, worst.rhat, worst.size, kRemedy));
    }
    run.thinning = static_cast<int>(std::ceil(1.5 * run.thinning * worst.shortfall));
  }
}

}  // namespace linkfit
