#pragma once

#include "family/family.h"

namespace linkfit {

/// Times or amounts with log y = eta + scale * error. The second predictor is the log of the scale,
/// and the error may have a third. A row whose `second` is 0 is right-censored: it is only known to
/// exceed y. The likelihood is that of y itself, so it compares with gamma's.
class Lifetime : public Family {
 public:
  [[nodiscard]] Start start(const ResponseSummary& response) const override;
  void margins(double y, double second, std::span<const double> eta,
               std::vector<Margin>& out) const override;
  void to_limit(std::span<const double> drift, double tie, std::span<double> eta) const override;
  [[nodiscard]] double mean(const Row& row) const override { return moment(1, row); }
  [[nodiscard]] double variance(const Row& row) const override;
  [[nodiscard]] double cdf(double y, const Row& row) const override;
  [[nodiscard]] double draw(const Row& row, Random& random) const override;
  [[nodiscard]] std::vector<Quantity> quantities() const override;

 protected:
  Lifetime(const FamilyOptions& options, bool with_shape);

  [[nodiscard]] virtual double error_cdf(double error, const Row& row) const = 0;
  [[nodiscard]] virtual double error_quantile(double p, const Row& row) const = 0;
  /// log E exp(t * error), which may be infinite.
  [[nodiscard]] virtual double error_cumulant(double t, const Row& row) const = 0;

 private:
  [[nodiscard]] double moment(double order, const Row& row) const;
  [[nodiscard]] double quantile(double p, const Row& row) const;
};

}  // namespace linkfit
