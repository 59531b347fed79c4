#include "model/mean_sql.h"

#include <algorithm>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "base/errors.h"
#include "base/probability.h"
#include "base/sql_math.h"

namespace linkfit {
namespace {

using sql::Sql;

Sql clamped(const Sql& x, double most) {
  return sql::choose({{x < -most, -most}, {x > most, most}}, x);
}

/// With or without a hurdle.
bool is_lifetime(const Family& family) {
  return family.size() > 1 && family.traits().predictors[1].key == "scale";
}

/// log E exp(t * error) of a lifetime's error, whose shape is q.
Sql lifetime_cumulant(const std::string& family, const Sql& t, const Sql& q) {
  using std::numbers::pi;
  if (family == "lognormal") return t * t / 2;
  if (family == "weibull") return sql::log_gamma(1 + t);
  if (family == "loglogistic")
    return sql::choose({{t < 1, log(pi * t / sin(pi * t))}, {t >= 1, kInfinity}});
  const Sql r = t * q;
  const Sql rise = finite(log1p(r));
  const Sql growth = sql::choose({{abs(r) < 1e-4, 0.5 - (r / 6) + (r * r / 12)}},
                                 (((1 + r) * rise) - r) / (r * r));
  const Sql a = 1 / greatest(q * q, 1e-100);
  return sql::choose({{r <= -1, kInfinity}}, (t * t * growth) - (rise / 2) +
                                                 stirling_error(a * (1 + r)) - stirling_error(a));
}

/// log mu - log(1 - f(0)), the log of the mean of counts that are cut off at zero. It has levelled
/// off long before mu underflows.
Sql log_truncated_mean(const std::string& family, const Sql& log_mu, const Sql& second) {
  const Sql held = greatest(log_mu, -150);
  Sql minus_log_zero = exp(held);
  if (family != "poisson") {
    const Sql log_theta = clamped(family == "negbin" ? second : held - second, 300);
    minus_log_zero = exp(log_theta) * log1p(exp(held - log_theta));
  }
  return held - log(-expm1(-minus_log_zero));
}

Sql cut_in_sql(std::size_t c, const SqlList& eta) { return c == 0 ? -eta[0] : eta[c] - eta[0]; }

Sql far_along(const Sql& drift, double tie, const Sql& far, const Sql& otherwise) {
  return sql::choose({{drift > tie, far}, {drift < -tie, -far}}, otherwise);
}

SqlList class_limits(const Family& family, SqlList eta, const SqlList& drift, double tie) {
  const SqlList before = eta;
  if (family.traits().ordered) {
    const double far = std::min(family.link().traits().far, 1e7);
    for (std::size_t c = 0; c < eta.size(); ++c) {
      const Sql cut = far_along(cut_in_sql(c, drift), tie, far, cut_in_sql(c, before));
      eta[c] = c == 0 ? -cut : cut + eta[0];
    }
    return eta;
  }
  const auto most = [](SqlList values, double sign) {
    for (Sql& value : values) value = sign * value;
    values.emplace_back(0);
    return greatest(std::move(values));
  };
  const Sql fastest = most(drift, 1) - tie;
  const Sql far = Link::Traits{}.far + most(before, 1) + most(before, -1);
  for (std::size_t k = 0; k < eta.size(); ++k)
    eta[k] = eta[k] + (far * (indicator(fastest > 0) - indicator(drift[k] < fastest)));
  return eta;
}

}  // namespace

Sql inverse_link_in_sql(const ModelState& model, const Sql& eta) {
  const std::string& name = model.family->link().name();
  if (model.spec.link_distribution)
    refuse(
        "The link '{}' is a function of the caller's, which a database lacks. Export --type link.",
        name);
  if (name == "identity") return eta;
  if (name == "log") return exp(eta);
  if (name == "logit") return logistic(eta);
  if (name == "probit") return sql::normal_cdf(eta);
  if (name == "cloglog") return -expm1(-exp(eta));
  if (name == "loglog") return exp(-exp(-eta));
  if (name == "cauchit") return atan2(1, -eta) / std::numbers::pi;
  if (name == "inverse") return 1 / eta;
  if (name == "inverse-squared") return 1 / sqrt(eta);
  if (name == "sqrt") return sql::choose({{eta >= 0, eta * eta}});
  throw std::logic_error("a link has no form in SQL");
}

/// In logs, since PostgreSQL raises an error where a product underflows.
Sql log_mean_in_sql(const ModelState& model, const SqlList& eta) {
  const Spec& spec = model.spec;
  const std::string& family = model.family->traits().name;

  Sql log_mean =
      model.family->link().name() == "log" ? eta[0] : log(inverse_link_in_sql(model, eta[0]));
  if (is_lifetime(*model.family))
    log_mean = log_mean + lifetime_cumulant(family, exp(eta[1]), eta.back());
  if (!spec.zero_inflated.empty()) return log_mean - log(1 + exp(eta.back()));
  if (spec.hurdle.empty()) return log_mean;
  if (model.family->traits().support.type == Support::Type::count)
    log_mean = log_truncated_mean(family, log_mean, eta[1]);
  return log_mean - log(1 + exp(-eta.back()));
}

SqlList chances_in_sql(const ModelState& model, const SqlList& eta) {
  SqlList chances;
  if (model.family->traits().ordered) {
    Sql below = 0;
    for (std::size_t c = 0; c <= eta.size(); ++c) {
      const Sql above = c == eta.size() ? 1 : inverse_link_in_sql(model, cut_in_sql(c, eta));
      chances.push_back(above - std::exchange(below, above));
    }
    return chances;
  }
  chances = eta;
  chances.insert(chances.begin(), 0);
  const Sql top = greatest(chances);
  for (Sql& chance : chances) chance = exp(chance - top);
  const Sql total = sum(chances);
  for (Sql& chance : chances) chance = chance / total;
  return chances;
}

SqlList limits_in_sql(const ModelState& model, SqlList eta, const SqlList& drift) {
  constexpr double kFar = Link::Traits{}.far;
  const Family& family = *model.family;
  const double tie = model.basis->tie;
  if (family.traits().support.type == Support::Type::classes)
    return class_limits(family, std::move(eta), drift, tie);
  const bool lifetime = is_lifetime(family);
  const SqlList before = eta;
  eta[0] = far_along(drift[0], tie, lifetime ? 1e4 : family.link().traits().far, eta[0]);
  for (std::size_t k = 1; k < eta.size(); ++k) {
    if (!lifetime || family.traits().predictors[k].role == Predictor::Role::zero)
      eta[k] = far_along(drift[k], tie, kFar, eta[k]);
  }
  if (family.traits().name != "negbin") return eta;
  const double far = 0.6 * family.link().traits().far;
  const Sql vanishes = drift[1] < -tie;
  eta[0] = sql::choose(
      {{vanishes, far_along(drift[0] - drift[1], tie, far, before[0] - before[1]) - far}}, eta[0]);
  eta[1] = sql::choose({{vanishes, -far}}, eta[1]);
  return eta;
}

}  // namespace linkfit
