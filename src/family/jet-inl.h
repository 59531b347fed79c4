// Forward-mode derivatives: a family writes its log-density once, and its score and information
// follow by the chain rule. Included once for each instruction set.

#if defined(LINKFIT_FAMILY_JET_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LINKFIT_FAMILY_JET_INL_H
#undef LINKFIT_FAMILY_JET_INL_H
#else
#define LINKFIT_FAMILY_JET_INL_H
#endif

#include "family/real-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {

constexpr int kJetVariables = 3;

/// A value with its first and second derivatives in up to three predictors. Bit k of `On` says that
/// it depends on predictor k; the other derivatives are zero and cost nothing.
template <unsigned On>
struct Jet {
  Real value;
  Real d[kJetVariables]{};
  Real dd[kJetVariables][kJetVariables]{};  ///< the lower triangle

  HWY_INLINE explicit Jet(Real constant) : value(constant) {}
};

constexpr bool has(unsigned on, int k) { return ((on >> k) & 1) != 0; }
constexpr bool has(unsigned on, int k, int l) { return has(on, k) && has(on, l); }

/// Calls `first(k)` for each variable in `On`, and `second(k, l)` for each pair with l <= k.
template <unsigned On, class First, class Second>
HWY_INLINE void each_derivative(First first, Second second) {
#pragma GCC unroll 3
  for (int k = 0; k < kJetVariables; ++k) {
    if (!has(On, k)) continue;
    first(k);
#pragma GCC unroll 3
    for (int l = 0; l < kJetVariables; ++l) {
      if (l <= k && has(On, l)) second(k, l);
    }
  }
}

/// A function of one argument, at one point.
struct Curve {
  Real value;
  Real slope;
  Real bend;
};

/// A function of two arguments a and b, at one point.
struct Surface {
  Real value;
  Real a, b;
  Real aa, ab, bb;
};

/// The curve of predictor `K` alone.
template <int K>
HWY_INLINE Jet<1U << K> along(Curve f) {
  Jet<1U << K> result(f.value);
  result.d[K] = f.slope;
  result.dd[K][K] = f.bend;
  return result;
}

/// Predictor `K` itself.
template <int K>
HWY_INLINE Jet<1U << K> variable(Real value) {
  return along<K>({value, 1.0, 0.0});
}

HWY_INLINE Curve curve_of(const Jet<1>& f) { return {f.value, f.d[0], f.dd[0][0]}; }

/// f(x), given f at x's value.
template <unsigned On>
HWY_INLINE Jet<On> chain(Curve f, const Jet<On>& x) {
  Jet<On> result(f.value);
  each_derivative<On>([&](int k) LINKFIT_INLINE_LAMBDA { result.d[k] = f.slope * x.d[k]; },
                      [&](int k, int l) LINKFIT_INLINE_LAMBDA {
                        result.dd[k][l] = mul_add(f.bend * x.d[k], x.d[l], f.slope * x.dd[k][l]);
                      });
  return result;
}

/// A jet each of whose derivatives is `combine` of the same derivative of a and of b.
template <unsigned A, unsigned B, class Combine>
HWY_INLINE Jet<A | B> zip(Real value, const Jet<A>& a, const Jet<B>& b, Combine combine) {
  Jet<A | B> result(value);
  each_derivative<A | B>(
      [&](int k)
          LINKFIT_INLINE_LAMBDA { result.d[k] = combine(a.d[k], has(A, k), b.d[k], has(B, k)); },
      [&](int k, int l) LINKFIT_INLINE_LAMBDA {
        result.dd[k][l] = combine(a.dd[k][l], has(A, k, l), b.dd[k][l], has(B, k, l));
      });
  return result;
}

template <unsigned A, unsigned B>
HWY_INLINE Jet<A | B> operator+(const Jet<A>& a, const Jet<B>& b) {
  return zip(a.value + b.value, a, b,
             [](Real x, bool has_x, Real y, bool has_y) LINKFIT_INLINE_LAMBDA {
               if (has_x && has_y) return x + y;
               return has_x ? x : y;
             });
}

template <unsigned A, unsigned B>
HWY_INLINE Jet<A | B> select(Truth when, const Jet<A>& yes, const Jet<B>& no) {
  return zip(select(when, yes.value, no.value), yes, no,
             [&](Real x, bool, Real y, bool) LINKFIT_INLINE_LAMBDA { return select(when, x, y); });
}

template <unsigned On>
HWY_INLINE Jet<On> operator*(Real factor, const Jet<On>& x) {
  return zip(factor * x.value, x, x,
             [&](Real d, bool, Real, bool) LINKFIT_INLINE_LAMBDA { return factor * d; });
}

/// Adds factor (da db' + db da') to the second derivatives of `sum`.
template <unsigned A, unsigned B>
HWY_INLINE Jet<A | B> with_cross_terms(Jet<A | B> sum, Real factor, const Jet<A>& a,
                                       const Jet<B>& b) {
  each_derivative<A | B>([](int) {},
                         [&](int k, int l) LINKFIT_INLINE_LAMBDA {
                           if (has(A, k) && has(B, l)) sum.dd[k][l] += factor * a.d[k] * b.d[l];
                           if (has(A, l) && has(B, k)) sum.dd[k][l] += factor * a.d[l] * b.d[k];
                         });
  return sum;
}

/// f(a, b), given f at their values.
template <unsigned A, unsigned B>
HWY_INLINE Jet<A | B> chain(const Surface& f, const Jet<A>& a, const Jet<B>& b) {
  Jet<A | B> sum = chain(Curve{0.0, f.a, f.aa}, a) + chain(Curve{0.0, f.b, f.bb}, b);
  sum.value = f.value;
  return with_cross_terms(sum, f.ab, a, b);
}

template <unsigned A, unsigned B>
HWY_INLINE Jet<A | B> operator*(const Jet<A>& a, const Jet<B>& b) {
  Jet<A | B> sum = (b.value * a) + (a.value * b);
  sum.value = a.value * b.value;
  return with_cross_terms(sum, 1.0, a, b);
}

template <unsigned On>
HWY_INLINE Jet<On> operator+(Jet<On> x, Real shift) {
  x.value += shift;
  return x;
}

template <unsigned On>
HWY_INLINE Jet<On> operator-(const Jet<On>& x) {
  return -1.0 * x;
}

template <unsigned A, unsigned B>
HWY_INLINE Jet<A | B> operator-(const Jet<A>& a, const Jet<B>& b) {
  return a + -b;
}

template <unsigned On>
HWY_INLINE Jet<On> operator-(const Jet<On>& x, Real shift) {
  return x + -shift;
}

template <unsigned On>
HWY_INLINE Jet<On> operator-(Real from, const Jet<On>& x) {
  return -x + from;
}

template <unsigned On>
HWY_INLINE Jet<On> square(const Jet<On>& x) {
  return chain({square(x.value), 2.0 * x.value, 2.0}, x);
}

template <unsigned On>
HWY_INLINE Jet<On> exp(const Jet<On>& x) {
  const Real e = exp(x.value);
  return chain({e, e, e}, x);
}

/// Dividing first keeps x'^2 / x^2 in range when x is tiny.
template <unsigned On>
HWY_INLINE Jet<On> log(const Jet<On>& x) {
  return chain({log(x.value), 1.0, -1.0}, (1.0 / x.value) * x);
}

/// log(1 - e^x) for x < 0.
template <unsigned On>
HWY_INLINE Jet<On> log1m_exp(const Jet<On>& x) {
  const Real e = exp(x.value);
  const Real rest = -expm1(x.value);
  const Real value = select(e < 0.5, log1p(-e), log(rest));
  return chain({value, -e, -e}, (1.0 / rest) * x);
}

/// log(e^a + e^b).
template <unsigned A, unsigned B>
HWY_INLINE Jet<A | B> log_sum_exp(const Jet<A>& a, const Jet<B>& b) {
  const Truth a_leads = a.value > b.value;
  const Real ratio = exp(-abs(a.value - b.value));
  const Real larger = 1.0 / (1.0 + ratio);
  const Real smaller = ratio * larger;
  const Real spread = larger * smaller;
  return chain(Surface{max(a.value, b.value) + log1p(ratio), select(a_leads, larger, smaller),
                       select(a_leads, smaller, larger), spread, -spread, spread},
               a, b);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
