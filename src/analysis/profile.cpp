#include "analysis/profile.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "base/probability.h"
#include "linkfit/error.h"
#include "solve/refit.h"

namespace linkfit {
namespace {

/// The squared length of a function in scaled coordinates, where columns are of size about 1.
double squared_length(const Study& study, const SparseVector& function) {
  double squares = 0;
  for (const Entry& entry : Readout(study.shape(), *study.maximum().point.basis).scaled(function))
    squares += entry.value * entry.value;
  return squares;
}

double gap_of(const Shape& shape, const Point& point, const Anchor& anchor) {
  return dot(Readout(shape, *point.basis).of(anchor.model), point.coefficients) - anchor.at;
}

/// About what the rows would know of their predictor if each had the mean response. The families
/// whose best mean can lie on a bound have a variance of about that mean.
double usual_weight(const Study& study) {
  const ResponseSummary& response = study.problem().response;
  if (!(response.mean > 0 && response.least < response.most)) return response.weight;
  const Link& link = study.family().link();
  return response.weight * std::pow(link.at(link.predictor(response.mean)).slope, 2) /
         response.mean;
}

/// The constant of the centred columns, of those that are held, in place of the model's own. Held
/// together they say the same, and the anchors are then at right angles.
Anchor anchor_of(const Study& study, const SparseVector& held, const Entry& entry) {
  constexpr double kFirmness = 1e6;
  const Shape& shape = study.shape();
  const int k = shape.predictor_of(entry.index);
  Anchor anchor{{{entry.index, 1}}, entry.value};
  for (const auto [column, value] : shape.in_constant(entry.index) ? held : SparseVector{}) {
    const double centre = study.maximum().point.basis->centre[column];
    if (centre == 0 || shape.predictor_of(column) != k) continue;
    anchor.model.push_back({column, centre});
    anchor.at += centre * value;
  }
  // Separation can leave no information at the maximum, though there is some elsewhere. On a bound
  // of the link it is nearly infinite, and an anchor so strong would drown the rows.
  double weight = study.maximum().sums.weight[k];
  if (study.maximum().separation) weight = std::max(weight, study.problem().response.weight);
  if (study.maximum().edge != Edge::none && k == 0) weight = std::min(weight, usual_weight(study));
  anchor.strength = kFirmness * weight / squared_length(study, anchor.model);
  return anchor;
}

/// With every column held, there is nothing to maximise.
double value_at(const Study& study, const Problem& problem, const SparseVector& held) {
  auto basis = std::make_shared<Basis>(
      Basis{Vector::Zero(study.shape().size()), study.maximum().point.basis->scale});
  basis->use(study.shape(), study.maximum().identified);
  const Vector scaled = to_dense(held, study.shape().size()).cwiseQuotient(basis->scale);
  return problem.data
      .evaluate(
          {.ask = Ask::value, .basis = basis, .coefficients = basis->solver_from_scaled(scaled)})
      .value;
}

/// Follows the profile of one function outwards. Distances are `side` times the function.
class Walker {
 public:
  Walker(const Study& study, const Problem& problem, const SparseVector& function, double estimate,
         double side)
      : problem_(problem),
        maximum_(study.maximum()),
        dispersion_(study.estimates().dispersion),
        side_(side),
        unit_(std::sqrt(squared_length(study, function))) {
    constexpr double kFirmness = 1e3;
    plan_.in_use = maximum_.identified;
    if (std::isfinite(estimate)) {
      const SparseVector weights = Readout(study.shape(), *maximum_.point.basis).of(function);
      const Vector with = maximum_.factor.solve(to_dense(weights, maximum_.point.basis->size()));
      const double variance = dot(weights, with);
      if (variance > 0) path_ = with / variance;
      // On a bound the errors can be anything, and are no guide to the profile.
      if (variance > 0 && maximum_.edge == Edge::none) unit_ = std::sqrt(dispersion_ * variance);
      plan_.start = maximum_.point;
      reached_ = estimate;
    }
    plan_.anchors = {{function, 0, kFirmness * dispersion_ / (unit_ * unit_)}};
  }

  /// About a standard error.
  [[nodiscard]] double unit() const { return unit_; }

  /// The place on the profile to which an anchor at this distance leads.
  std::optional<ProfilePlace> visit(double distance) {
    Anchor& anchor = plan_.anchors[0];
    anchor.at = side_ * distance;
    Refit plan = plan_;
    if (plan.start.basis == maximum_.point.basis && path_.size() > 0)
      plan.start.coefficients += (anchor.at - reached_) * path_;
    try {
      Maximum found = refit(problem_, plan);
      const double gap = gap_of(problem_.shape, found.point, anchor);
      const double lost =
          maximum_.sums.value - found.sums.value - (anchor.strength * gap * gap / 2);
      const double root = std::sqrt(std::max(2 * lost / dispersion_, 0.0));
      reached_ = anchor.at + gap;
      plan_.start = found.aliases.empty() ? std::move(found.point) : Point{};
      return ProfilePlace{side_ * reached_, root,
                          -side_ * anchor.strength * gap / (dispersion_ * root)};
    } catch (const FitError&) {
      return std::nullopt;
    }
  }

 private:
  const Problem& problem_;
  const Maximum& maximum_;
  double dispersion_;
  double side_;
  double unit_;
  Refit plan_;
  double reached_ = 0;  ///< the function at the plan's start
  Vector path_;         ///< how the coefficients move with the function, near the maximum
};

}  // namespace

double profile_value(const Study& study, const Problem& problem, const SparseVector& held,
                     Point& start) {
  const Maximum& maximum = study.maximum();
  if (held.empty()) return maximum.sums.value;
  if (static_cast<double>(held.size()) == maximum.rank() && problem.penalty == 0 &&
      !study.is_mixed())
    return value_at(study, problem, held);
  Refit plan{.in_use = maximum.identified, .start = start.basis ? start : maximum.point};
  for (const Entry& entry : held) plan.anchors.push_back(anchor_of(study, held, entry));
  try {
    const Maximum found = refit(problem, plan);
    // The anchors have given a little, and the slope of the profile makes up for that.
    double rest = 0;
    for (const Anchor& anchor : plan.anchors)
      rest += anchor.strength * std::pow(gap_of(study.shape(), found.point, anchor), 2) / 2;
    start = found.aliases.empty() ? found.point : Point{};
    const bool held_off = rest > 0.1 * (maximum.sums.value - found.sums.value) &&
                          rest > 1e-9 * std::abs(found.sums.value);
    return held_off ? kUndefined : found.sums.value - rest;
  } catch (const FitError&) {
    return kUndefined;
  }
}

double profile_limit(const Study& study, const Problem& problem, const SparseVector& function,
                     double estimate, double side, double multiple) {
  // A sign that the data leave open can run off both ways at no cost.
  if (std::isnan(estimate) || side * estimate == kInfinity) return side * kInfinity;
  if (!(study.estimates().dispersion > 0))
    return study.estimates().dispersion == 0 ? estimate : kUndefined;

  Walker walker(study, problem, function, estimate, side);
  return follow_profile([&](double distance) { return walker.visit(distance); }, walker.unit(),
                        estimate, side, multiple);
}

double follow_profile(const std::function<std::optional<ProfilePlace>(double)>& visit, double unit,
                      double estimate, double side, double multiple) {
  constexpr int kMostVisits = 80;
  constexpr double kNear = 1e-5;  // from where a last step of Newton's leaves its square
  double inside = side * estimate;
  double outside = kInfinity;
  bool outside_failed = false;
  double stride = multiple * unit;
  double aim = std::isfinite(inside) ? inside + (1.001 * stride) : 0;
  double last_root = kUndefined;
  for (int turn = 0; turn < kMostVisits; ++turn) {
    const std::optional<ProfilePlace> place = visit(aim);
    double next = kUndefined;
    if (place) {
      const double step = (multiple - place->root) / place->rate;
      if (std::abs(multiple - place->root) < kNear * multiple && place->rate > 0)
        return side * (place->distance + step);
      if (place->rate > 0)
        next = place->distance + step + ((aim - place->distance) * multiple / place->root);
    }
    if (place && place->root < multiple) {
      inside = aim;
      if (std::isinf(outside) &&
          std::abs(place->root - std::exchange(last_root, place->root)) < 1e-7) {
        // It has levelled off, or come up against a bound of the link.
        return aim - place->distance > stride / 4 ? side * place->distance : side * kInfinity;
      }
    } else {
      outside = aim;
      outside_failed = !place;
    }
    if (outside - inside < 1e-9 * unit)
      return outside_failed || !place ? kUndefined : side * place->distance;
    if (std::isinf(outside) || std::isinf(inside)) {
      const double way = std::isinf(outside) ? 1 : -1;
      const double wanted = way * (next - aim);
      next = aim + (way * (wanted > 0 ? std::min(wanted, stride) : stride));
      stride *= 2;
    }
    aim = next > inside && next < outside ? next : (inside + outside) / 2;
  }
  return kUndefined;
}

}  // namespace linkfit
