// The kernel that all lifetimes share. Included once for each instruction set.

#if defined(LINKFIT_FAMILY_LIFETIME_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LINKFIT_FAMILY_LIFETIME_INL_H
#undef LINKFIT_FAMILY_LIFETIME_INL_H
#else
#define LINKFIT_FAMILY_LIFETIME_INL_H
#endif

#include "family/kernel-inl.h"
#include "family/lifetime.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {

/// `Errors` gives the standard error's `log_density(error, shape)` and `log_survival(error, shape)`
/// as jets, and its `quantile` and `cumulant` as numbers. Without `kHasShape`, the shape is 0.
template <class Errors>
class LifetimeOf final : public Lifetime {
 public:
  explicit LifetimeOf(const FamilyOptions& options) : Lifetime(options, Errors::kHasShape) {}

  void terms(const Responses& rows, Predictors eta, Curvature /*curvature*/,
             const RowTerms& out) const override {
    write_terms(rows, out, [&](std::size_t i) {
      const auto log_scale = bounded(variable<1>(load(eta[1] + i)));
      const auto error =
          (log_of_positive(load(rows.y + i)) - variable<0>(load(eta[0] + i))) * exp(-log_scale);
      const auto shape = variable<2>(Errors::kHasShape ? load(eta[2] + i) : Real(0.0));
      const auto observed = Errors::log_density(error, shape) - log_scale;
      const Truth event = load_or_one(rows.second, i) > 0.0;
      return all(event) ? observed : select(event, observed, Errors::log_survival(error, shape));
    });
  }

  [[nodiscard]] Taylor constant(const Responses& rows, double /*log_dispersion*/) const override {
    return sum_over(rows, [&](std::size_t i) {
      return Jet<1>(-load_or_one(rows.weight, i) * load_or_one(rows.second, i) *
                    log(load(rows.y + i)));
    });
  }

 private:
  static double shape_of(const Row& row) { return Errors::kHasShape ? row.eta[2] : 0; }
  [[nodiscard]] double error_cdf(double error, const Row& row) const override {
    const auto log_survival = Errors::log_survival(Jet<3>(error), variable<2>(shape_of(row)));
    return -std::expm1(first_lane(log_survival.value));
  }
  [[nodiscard]] double error_quantile(double p, const Row& row) const override {
    return Errors::quantile(p, shape_of(row));
  }
  [[nodiscard]] double error_cumulant(double t, const Row& row) const override {
    return Errors::cumulant(t, shape_of(row));
  }
};

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
