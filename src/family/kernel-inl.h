// What every family's kernel does around its own formula: reading the link's curves and writing
// weighted row terms. Included once for each instruction set.

#if defined(LINKFIT_FAMILY_KERNEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LINKFIT_FAMILY_KERNEL_INL_H
#undef LINKFIT_FAMILY_KERNEL_INL_H
#else
#define LINKFIT_FAMILY_KERNEL_INL_H
#endif

#include <bit>

#include "family/family.h"
#include "family/special-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {

/// The link's output for the rows from `i`, as a function of predictor `K`.
template <int K = 0>
HWY_INLINE Jet<1U << K> load(const Curves& curves, std::size_t i) {
  return along<K>({load(curves.value + i), load(curves.slope + i), load(curves.bend + i)});
}

HWY_INLINE void store(Curve curve, Curves& to, std::size_t i) {
  store(curve.value, to.value + i);
  store(curve.slope, to.slope + i);
  store(curve.bend, to.bend + i);
}

HWY_INLINE Real load_or_one(const double* values, std::size_t i) {
  return values != nullptr ? load(values + i) : Real(1.0);
}

/// Writes `log_density(i)` for each vector of rows, times the weight and the frequency. A family
/// whose weights enter otherwise passes `rows.unweighted()`.
template <class LogDensity>
HWY_INLINE void write_terms(const Responses& responses, const RowTerms& terms,
                            LogDensity log_density) {
  const Responses rows = responses;  // copies that the stores below cannot alias
  const RowTerms out = terms;
  for (std::size_t i = 0; i < rows.count; i += kLanes) {
    const Real times = load_or_one(rows.weight, i) * load_or_one(rows.freq, i);
    [&]<unsigned On>(const Jet<On>& term) LINKFIT_INLINE_LAMBDA {
      store(times * term.value, out.value + i);
      each_derivative<On>(
          [&](int k) LINKFIT_INLINE_LAMBDA { store(times * term.d[k], out.score(k) + i); },
          [&](int k, int l)
              LINKFIT_INLINE_LAMBDA { store(-times * term.dd[k][l], out.information(k, l) + i); });
    }(log_density(i));
  }
}

/// The sum over rows of the frequency times `term(i)`, a function of the log of the dispersion.
template <class Term>
HWY_INLINE Taylor sum_over(const Responses& rows, Term term) {
  Jet<1> sum(0.0);
  for (std::size_t i = 0; i < rows.count; i += kLanes) {
    sum = sum + (load_or_one(rows.freq, i) * term(i));
  }
  return {sum_of_lanes(sum.value), sum_of_lanes(sum.d[0]), sum_of_lanes(sum.dd[0][0])};
}

/// The constant of a family of counts.
HWY_INLINE Taylor poisson_peaks(const Responses& rows) {
  return sum_over(rows, [&](std::size_t i) {
    return Jet<1>(load_or_one(rows.weight, i) * poisson_peak(load(rows.y + i)));
  });
}

/// A log of a parameter, held where its exponential and that one's square stay in range. The
/// density is at its limit long before.
template <unsigned On>
HWY_INLINE Jet<On> bounded(Jet<On> logarithm) {
  constexpr double kBound = 300;
  logarithm.value = max(min(logarithm.value, kBound), -kBound);
  return logarithm;
}

/// log sqrt(w / (2 pi phi)): how the peak of a density with variance phi V(mu) / w depends on both.
HWY_INLINE Jet<1> peak_height(const Responses& rows, std::size_t i, double log_dispersion) {
  const Real log_weight = rows.weight != nullptr ? log(load(rows.weight + i)) : Real(0.0);
  return (0.5 * (log_weight - variable<0>(log_dispersion))) - kLogRootTwoPi;
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
