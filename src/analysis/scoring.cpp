#include "analysis/scoring.h"

#include <algorithm>
#include <bit>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <map>
#include <mutex>

#include "base/probability.h"
#include "model/estimates.h"
#include "model/question.h"

namespace linkfit {
namespace {

/// Rows that differ only in their exposures are tied, though dividing by those leaves rounding.
double without_last_bits(double x) {
  constexpr std::uint64_t kUnit = 1 << 16;
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(x) + (kUnit / 2)) & ~(kUnit - 1));
}

class BlockScorer {
 public:
  /// `deviant` is the family whose deviance a fit reports.
  BlockScorer(const ModelState& model, const Family& deviant, ModelRows& rows)
      : model_(model), family_(*model.family), rows_(rows), block_(rows.block()) {
    block_.load_response();
    for (std::size_t i = 0; i < block_.padded(); ++i)
      times_[i] = i < block_.rows() && rows.estimable(i) ? block_.freq(i) : 0;
    const bool exposed = family_.link().name() == "log" && family_.traits().support.lower == 0;
    if (exposed) block_.set_to_offsets(0, log_exposure_.data());

    const double value = total_value(family_);
    losses_.log_lik = log_lik_of(value);
    losses_.deviance = -2 * (&deviant == &family_ ? value : total_value(deviant));
    if (!deviant.traits().has_deviance) losses_.deviance = -2 * losses_.log_lik;
    if (family_.traits().support.type == Support::Type::classes) {
      const std::vector<Quantity> quantities = family_.quantities();
      chance_ = std::ranges::find(quantities, "probability", &Quantity::type)->value;
    }
  }

  /// Adds row i to the losses, and gives its fit.
  double score(std::size_t i, Forecast& forecast) {
    if (times_[i] == 0) return kUndefined;
    const double y = block_.responses().y[i];
    const double weight = block_.weight(i) * times_[i];
    losses_.count += times_[i];
    losses_.weight += weight;
    if (chance_) return score_class(i, weight, forecast);

    const double mean =
        whole_mean(family_, {rows_.predictors(i), block_.weight(i), model_.estimates.dispersion});
    const bool trials = family_.traits().support.type == Support::Type::proportion;
    losses_.squares += weight * (((y - mean) * (y - mean)) + (trials ? y * (1 - y) : 0));
    forecast = {mean, weight, weight * y, times_[i]};
    if (log_exposure_[i] != 0) {
      const double exposure = std::exp(log_exposure_[i]);
      forecast.rate /= exposure;
      forecast.size *= exposure;
    }
    if (!model_.shape.predictors[0].layout->offsets.empty())
      forecast.rate = without_last_bits(forecast.rate);
    return mean;
  }

  [[nodiscard]] const Losses& losses() const { return losses_; }

 private:
  /// Aligned for the families.
  struct alignas(64) Values : std::array<double, kBlockRows> {};

  double score_class(std::size_t i, double weight, Forecast& forecast) {
    const double y = block_.responses().y[i];
    const Row row{rows_.predictors(i)};
    double likeliest = 0;
    double most = 0;
    for (std::size_t c = 0; c < classes_of(model_).size(); ++c) {
      const auto own = static_cast<double>(c);
      const double chance = chance_(row, own);
      const double error = (own == y ? 1 : 0) - chance;
      losses_.squares += weight * error * error;
      if (chance > most) std::tie(likeliest, most) = std::pair(own, chance);
    }
    forecast = {most, weight, likeliest == y ? weight : 0, times_[i]};
    losses_.hits += forecast.amount;
    return likeliest;
  }

  [[nodiscard]] Responses scored(std::size_t first) const {
    Responses responses = block_.responses(first);
    responses.freq = &times_[first];
    return responses;
  }

  const double* values_of(const Family& family) {
    for (std::size_t first = 0; first < block_.padded(); first += kFamilyRows) {
      family.terms(scored(first), {block_.eta()[0] + first, kBlockStride}, Curvature::observed,
                   block_.terms(first));
    }
    return block_.terms().value;
  }

  /// It is minus infinity if the model says that some row's response cannot be.
  double total_value(const Family& family) {
    Values values;
    std::copy_n(values_of(family), block_.rows(), values.begin());
    double total = 0;
    for (std::size_t i = 0; i < block_.rows(); ++i) total += times_[i] > 0 ? values[i] : 0;
    return std::isnan(total) || falls_for_ever(family, values) ? -kInfinity : total;
  }

  /// A row at a limit has large finite predictors. If its value falls as they grow, it has no
  /// floor.
  bool falls_for_ever(const Family& family, const Values& values) {
    if (model_.basis->limit.empty()) return false;
    const std::span etas(block_.eta()[0], family_.size() * kBlockStride);
    const std::vector before(etas.begin(), etas.end());
    for (std::size_t i = 0; i < block_.rows(); ++i) {
      for (std::size_t k = 0; k < family_.size() && rows_.at_limit(i); ++k) {
        double& eta = block_.eta()[k][i];
        if (std::abs(eta) > kAtLimit) eta += std::copysign(kAtLimit, eta);
      }
    }
    const double* further = values_of(family);
    std::ranges::copy(before, etas.begin());
    for (std::size_t i = 0; i < block_.rows(); ++i) {
      if (times_[i] > 0 && values[i] - further[i] > 1e-6 * times_[i] * block_.weight(i))
        return true;
    }
    return false;
  }

  [[nodiscard]] double log_lik_of(double value) const {
    if (!family_.traits().has_likelihood) return kUndefined;
    const double dispersion = model_.estimates.dispersion;
    double total = value / dispersion;
    for (std::size_t first = 0; first < block_.padded(); first += kFamilyRows)
      total += family_.constant(scored(first), std::log(dispersion)).value;
    return total;
  }

  Values times_{};  ///< 0 for a row without a prediction
  Values log_exposure_{};
  const ModelState& model_;
  const Family& family_;
  ModelRows& rows_;
  Block& block_;
  std::function<double(const Row&, double)> chance_;
  Losses losses_;
};

}  // namespace

Losses& Losses::operator+=(const Losses& more) {
  for (const auto member : {&Losses::count, &Losses::weight, &Losses::deviance, &Losses::log_lik,
                            &Losses::squares, &Losses::hits})
    this->*member += more.*member;
  return *this;
}

Scorecard score_rows(const Fitting& fitting, const ModelState& model, const Frames& frames,
                     std::span<const std::size_t> rows, bool with_fits) {
  const FamilyPtr given =
      fitting.mixed ? nullptr : family_given_parameters(fitting.view.problem, fitting.maximum);
  Scorecard card{.forecasts = std::vector<Forecast>(rows.size()),
                 .fits = std::vector(with_fits ? rows.size() : 0, kUndefined)};
  std::mutex mutex;
  std::map<std::size_t, Losses> of_block;  // to be added in order, whichever thread came first
  const auto score_block = [&](ModelRows& own) {
    const Block& block = own.block();
    BlockScorer scorer(model, given ? *given : *model.family, own);
    std::size_t at = std::ranges::lower_bound(rows, block.source_row(0)) - rows.begin();
    for (std::size_t i = 0; i < block.rows(); ++i) {
      while (rows[at] < block.source_row(i)) ++at;
      const double fit = scorer.score(i, card.forecasts[at]);
      if (with_fits) card.fits[at] = fit;
    }
    const std::scoped_lock lock(mutex);
    of_block.emplace(at, scorer.losses());
  };
  card.tally = visit_frames(model, frames, Groups::own, fitting.view.coding.value_of_level,
                            fitting.workers, score_block);
  for (const auto& [place, losses] : of_block) card.losses += losses;
  return card;
}

void put_in_order(std::vector<Forecast>& forecasts) {
  std::erase_if(forecasts, [](const Forecast& own) { return std::isnan(own.rate); });
  boost::sort::pdqsort_branchless(
      forecasts.begin(), forecasts.end(),
      [](const Forecast& a, const Forecast& b) { return a.rate < b.rate; });
}

double concordance(std::span<const Forecast> forecasts, bool against_rest) {
  double pairs = 0;
  double amounts = 0;
  double below = 0;
  for (auto own = forecasts.begin(); own != forecasts.end();) {
    double amount = 0;
    double size = 0;
    for (const double rate = own->rate; own != forecasts.end() && own->rate == rate; ++own) {
      amount += own->amount;
      size += against_rest ? own->size - own->amount : own->size;
    }
    pairs += amount * (below + (size / 2));
    amounts += amount;
    below += size;
  }
  return pairs / (amounts * below);
}

}  // namespace linkfit
