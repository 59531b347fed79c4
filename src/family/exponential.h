#pragma once

#include <string_view>

#include "family/family.h"

namespace linkfit {

/// A family of one predictor whose variance is dispersion * V(mu) / weight: the classic GLMs.
class ExponentialFamily : public Family {
 public:
  [[nodiscard]] Start start(const ResponseSummary& response) const override;
  [[nodiscard]] Guess guess(double mu) const override;
  void margins(double y, double second, std::span<const double> eta,
               std::vector<Margin>& out) const override;
  [[nodiscard]] double variance(const Row& row) const override {
    return row.dispersion * unit_variance(mean(row)) / row.weight;
  }

 protected:
  using Family::Family;
  /// A name that starts with "quasi" gives the quasi-likelihood version of the family.
  static Traits usual(const FamilyOptions& options, Support support, Dispersion dispersion,
                      std::string_view canonical_link);
  /// V(mu).
  [[nodiscard]] virtual double unit_variance(double mu) const = 0;

 private:
  [[nodiscard]] bool looks_concave(const ResponseSummary& response, double eta) const;
};

/// A mean that lies inside the support and that the link can give, near the response's own.
double interior_mean(const ResponseSummary& response, const Support& support, const Link& link);

/// The margin of a first predictor whose row is fitted best by a mean of y.
Margin margin_of_mean(const Link& link, double y);

}  // namespace linkfit
