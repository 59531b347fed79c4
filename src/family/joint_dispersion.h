#pragma once

#include <cmath>
#include <string>

#include "family/family.h"

namespace linkfit {

/// An exponential family whose dispersion is exp(power * a second predictor), and is fitted along
/// with the mean. All but the kernel is the base family's.
class JointDispersion : public Family {
 public:
  [[nodiscard]] Start start(const ResponseSummary& response) const override {
    Start start = base_->start(response);
    const double usual =
        response.sum_of_squares / response.count / base_->variance({start.predictors});
    start.predictors.push_back(usual > 0 ? std::log(usual) / power_ : 0);
    for (Start& other : start.alternatives) other.predictors = start.predictors;
    return start;
  }
  [[nodiscard]] Guess guess(double mu) const override { return base_->guess(mu); }
  void margins(double y, double second, std::span<const double> eta,
               std::vector<Margin>& out) const override {
    base_->margins(y, second, eta, out);
    out.push_back(Margin::of(1));
  }
  [[nodiscard]] double variance(const Row& row) const override {
    return base_->variance(plain(row));
  }
  [[nodiscard]] double cdf(double y, const Row& row) const override {
    return base_->cdf(y, plain(row));
  }
  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    return base_->draw(plain(row), random);
  }

 protected:
  JointDispersion(FamilyPtr base, const FamilyOptions& options, const std::string& key,
                  double power, bool normal_errors)
      : Family({.name = options.name,
                .support = base->traits().support,
                .predictors = {options.mean(), options.log_of(key)},
                .normal_errors = normal_errors,
                .weights_are_precisions = true},
               options.link),
        base_(std::move(base)),
        power_(power) {}
  [[nodiscard]] const Family& base() const { return *base_; }

 private:
  [[nodiscard]] Row plain(const Row& row) const {
    return {row.eta, row.weight, std::exp(power_ * row.eta[1])};
  }

  FamilyPtr base_;
  double power_;
};

}  // namespace linkfit
