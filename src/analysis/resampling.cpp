#include "analysis/resampling.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "formula/tables.h"

namespace linkfit {
namespace {

/// Adds to the counts as many picks, with replacement, as there are counts.
void count_picks(Random& random, std::span<double> counts) {
  Random own = random;  // in a register, which the counts can't alias
  for (std::size_t pick = 0; pick < counts.size(); ++pick) ++counts[pick_below(counts.size(), own)];
  random = own;
}

class ByRow final : public Resampler {
 public:
  explicit ByRow(const Study& study)
      : Resampler({study, false}), count_(study.problem().response.count) {}

  void draw(Random& random, std::vector<double>& room, Variant& variant) const override {
    room.assign(rowset().rows, 0);
    if (count_ == static_cast<double>(room.size())) {
      count_picks(random, room);
    } else {
      // The multinomial of the rows that the frequencies stand for, one binomial at a time.
      double picks = count_;
      double among = count_;
      for (std::size_t row = 0; row < room.size() && picks > 0; ++row) {
        const double freq = rowset().freq()[row];
        picks -= room[row] = freq < among ? binomial_draw(picks, freq / among, random) : picks;
        among -= freq;
      }
    }
    variant.resample(room);
  }

 private:
  double count_;
};

class ByCluster final : public Resampler {
 public:
  explicit ByCluster(const Study& study) : Resampler({study, false}) {
    formula::KeyMap clusters;
    for (const double key : rowset().numbers[rowset().layout.response.cluster])
      cluster_of_row_.push_back(clusters.number(key));
    clusters_ = clusters.size();
  }

  void draw(Random& random, std::vector<double>& room, Variant& variant) const override {
    const std::size_t rows = rowset().rows;
    room.assign(rows + clusters_, 0);
    const std::span picked = std::span(room).subspan(rows);
    count_picks(random, picked);
    for (std::size_t row = 0; row < rows; ++row)
      room[row] = picked[cluster_of_row_[row]] * rowset().freq()[row];
    variant.resample(std::span(room).first(rows));
  }

 private:
  std::vector<std::size_t> cluster_of_row_;
  std::size_t clusters_;
};

/// New responses from the fitted model.
class FromModel final : public Resampler {
 public:
  explicit FromModel(const Study& study)
      : Resampler({study, true}),
        study_(study),
        family_(study.family()),
        dispersion_(study.estimates().dispersion) {
    const ResponseLayout& response = rowset().layout.response;
    const Family::Traits& traits = family_.traits();
    const bool in_trials = traits.support.type == Support::Type::proportion;
    if (response.weights >= 0) weights_ = rowset().numbers[response.weights];
    if (response.second >= 0 && !in_trials &&
        std::ranges::contains(rowset().numbers[response.second], 0)) {
      refuse(
          "The model doesn't say when a row is censored, so new rows can't be drawn from it. Use "
          "--resample rows.");
    }
    const bool repeats = in_trials ? response.second >= 0 && rowset().numbers[response.second] !=
                                                                 rowset().numbers[response.weights]
                                   : !traits.has_t_tests() && !weights_.empty();
    const auto fractional = [](double trials) { return trials != std::round(trials); };
    if (repeats || (in_trials && std::ranges::any_of(weights_, fractional))) {
      refuse(
          "These weights are neither whole trials nor precisions, so new rows can't be drawn from "
          "the model. "
          "Use --resample rows, or give counts of rows with --freq.");
    }
    if (!(dispersion_ > 0))
      refuse(
          "The model fits every row exactly, so it has no spread to draw from. Use fewer terms.");
  }

  void draw(Random& random, std::vector<double>& /*room*/, Variant& variant) const override {
    const std::span y = variant.own_y();
    const std::uint64_t seed = random();
    variant.pass()
        .given(study_.model().effects, Groups::redrawn)
        .each_block(study_.maximum().point, [&](const Block& block) {
          std::vector<double> eta(family_.size());
          for (std::size_t i = 0; i < block.rows(); ++i) {
            const std::size_t row = block.source_row(i);
            for (std::size_t k = 0; k < eta.size(); ++k) eta[k] = block.eta()[k][i];
            add_new_effects(block, i, seed, dispersion_, eta);
            Random own = random_stream(seed, row);
            y[row] = family_.draw({eta, weights_.empty() ? 1 : weights_[row], dispersion_}, own);
            // Rounding can put a draw on a bound that the family excludes.
            const Support& support = family_.traits().support;
            if (support.open && !support.holds(y[row]))
              y[row] = y[row] > 0.5 ? std::nextafter(y[row], 0) : 1e-300;
          }
        });
  }

 private:
  const Study& study_;
  const Family& family_;
  double dispersion_;
  std::span<const double> weights_;
};

}  // namespace

std::unique_ptr<Resampler> make_resampler(const Study& study, const std::string& kind) {
  const bool clustered = study.shape().layout->response.cluster >= 0;
  if (kind == "clusters") {
    if (!clustered)
      refuse("--resample clusters needs to know them. Name their column with --cluster.");
    return std::make_unique<ByCluster>(study);
  }
  if (clustered) {
    refuse(
        "--resample {} takes the rows to be independent, and --cluster says that they are not. "
        "Leave out one of them.",
        kind);
  }
  if (kind == "rows") return std::make_unique<ByRow>(study);
  require_likelihood(study.family(), "drawing from it", "Use --resample rows");
  return std::make_unique<FromModel>(study);
}

}  // namespace linkfit
