#pragma once

#include "family/family.h"

namespace linkfit {

/// A response that is one of K + 1 classes, numbered from 0. Its value is the whole
/// log-probability, and a row fitted exactly has probability 1, so that is also minus half a
/// deviance.
class Categorical : public Family {
 public:
  [[nodiscard]] Taylor constant(const Responses& /*rows*/,
                                double /*log_dispersion*/) const override {
    return {};
  }
  [[nodiscard]] double mean(const Row& row) const override { return moment(1, row); }
  [[nodiscard]] double variance(const Row& row) const override {
    return moment(2, row) - (mean(row) * mean(row));
  }
  [[nodiscard]] double cdf(double y, const Row& row) const override {
    double sum = 0;
    for (std::size_t c = 0; c <= size() && static_cast<double>(c) <= y; ++c) sum += chance(c, row);
    return sum;
  }
  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    std::size_t c = 0;
    for (double rest = uniform(random); c < size(); ++c) {
      rest -= chance(c, row);
      if (rest < 0) break;
    }
    return static_cast<double>(c);
  }
  [[nodiscard]] std::vector<Quantity> quantities() const override {
    return {{"probability", "the chance of each class", true, [this](const Row& row, double c) {
               return chance(static_cast<std::size_t>(c), row);
             }}};
  }

 protected:
  Categorical(const FamilyOptions& options, std::vector<Predictor> predictors, bool ordered)
      : Family({.name = options.name,
                .support = {.type = Support::Type::classes},
                .predictors = std::move(predictors),
                .has_deviance = true,
                .reports_observed = true,
                .link_gives_mean = false,
                .ordered = ordered},
               options.link) {}
  [[nodiscard]] virtual double chance(std::size_t c, const Row& row) const = 0;

 private:
  [[nodiscard]] double moment(int order, const Row& row) const {
    double sum = 0;
    for (std::size_t c = 1; c <= size(); ++c) sum += std::pow(c, order) * chance(c, row);
    return sum;
  }
};

}  // namespace linkfit
