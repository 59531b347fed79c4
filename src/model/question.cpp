#include "model/question.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "base/probability.h"

namespace linkfit {
namespace {

/// The predictor whose index is the argument.
class LinearPredictor : public Target {
 public:
  [[nodiscard]] double at(std::span<const double> eta, double argument) const override {
    return eta[static_cast<std::size_t>(argument)];
  }
  void gradient(std::span<double> eta, double argument, PerPredictor<double> out) const override {
    for (std::size_t k = 0; k < eta.size(); ++k) *out[k] = k == predictor(argument) ? 1 : 0;
  }
  [[nodiscard]] std::optional<std::size_t> predictor(double argument) const override {
    return static_cast<std::size_t>(argument);
  }
};

/// A mean that the link gives.
class LinkedMean final : public LinearPredictor {
 public:
  explicit LinkedMean(const Family& family)
      : link_(family.link()), support_(family.traits().support) {}

  /// An end that leaves the link's domain, or the means that the family allows, stops at the edge.
  [[nodiscard]] Prediction map_back(const Prediction& on_scale) const override {
    const auto [mean, slope] = link_.at(on_scale.fit);
    if (std::isnan(on_scale.std_error)) return {mean};
    Prediction result{mean, std::abs(slope) * on_scale.std_error, link_.at(on_scale.lower).mean,
                      link_.at(on_scale.upper).mean};
    if (slope < 0) std::swap(result.lower, result.upper);
    if (!support_.holds(mean)) return result;
    result.lower = result.lower <= mean ? std::max(result.lower, support_.lower) : support_.lower;
    result.upper = result.upper >= mean ? std::min(result.upper, support_.upper) : support_.upper;
    return result;
  }

  [[nodiscard]] Prediction limit(double sign) const override {
    const double end = sign > 0 ? link_.traits().high_limit : link_.traits().low_limit;
    return {std::isnan(end) ? link_.at(sign * kInfinity).mean : end};
  }

 private:
  const Link& link_;
  Support support_;
};

/// Any other quantity, on the logit scale if it is a probability and on the log scale if not.
class Derived final : public Target {
 public:
  Derived(Quantity quantity, const ModelState& model)
      : quantity_(std::move(quantity)),
        predictors_(model.family->traits().predictors),
        dispersion_(model.estimates.dispersion) {}

  [[nodiscard]] double at(std::span<const double> eta, double argument) const override {
    const double value = quantity_.value({eta, 1, dispersion_}, argument);
    return std::log(quantity_.probability ? value / (1 - value) : value);
  }

  void gradient(std::span<double> eta, double argument, PerPredictor<double> out) const override {
    for (std::size_t k = 0; k < eta.size(); ++k) {
      const double here = eta[k];
      // A predictor with units, as under the inverse link, may be of any size.
      const bool relative = !predictors_[k].unit_free && here != 0;
      const double step =
          1e-5 * (relative ? std::abs(here) : std::clamp(std::abs(here), 1e-3, 1.0));
      eta[k] = here + step;
      const double above = at(eta, argument);
      eta[k] = here - step;
      *out[k] = (above - at(eta, argument)) / (2 * step);
      eta[k] = here;
    }
  }

  [[nodiscard]] Prediction map_back(const Prediction& on_scale) const override {
    const auto back = [&](double x) {
      return quantity_.probability ? 1 / (1 + std::exp(-x)) : std::exp(x);
    };
    const double fit = back(on_scale.fit);
    const double slope = quantity_.probability ? fit * back(-on_scale.fit) : fit;
    return {fit, slope * on_scale.std_error, back(on_scale.lower), back(on_scale.upper)};
  }

  [[nodiscard]] Prediction limit(double sign) const override {
    return map_back({sign * kInfinity});
  }

 private:
  Quantity quantity_;
  std::span<const Predictor> predictors_;
  double dispersion_;
};

void ask_by_class(const ModelState& model, std::size_t first, Question& question) {
  const Labels classes(classes_of(model).begin() + static_cast<std::ptrdiff_t>(first),
                       classes_of(model).end());
  question.arguments.resize(classes.size());
  std::ranges::iota(question.arguments, 0);
  question.argument_names = {"level", "Class", classes};
}

void ask_quantiles(const std::vector<double>& quantiles, Question& question) {
  question.arguments = quantiles.empty() ? std::vector{0.5} : quantiles;
  for (const double p : question.arguments) {
    if (!(p > 0 && p < 1))
      refuse("The quantile {} is not between 0 and 1. For the median give 0.5.", p);
  }
  question.argument_names = {"quantile", "Quantile", question.arguments, ResultColumn::Style::data};
}

}  // namespace

double whole_mean(const Family& family, const Row& row) {
  const bool stopped = std::isnan(row.eta[0]) && family.traits().has(Predictor::Role::zero) &&
                       family.cdf(0, row) == 1;
  return stopped ? 0 : family.mean(row);
}

const Labels& classes_of(const ModelState& model) {
  const Layout& layout = model.design.layout();
  return layout.levels[layout.response.first];
}

Question question_of(const ModelState& model, const PredictOptions& options) {
  const Family& family = *model.family;
  const bool classes = family.traits().support.type == Support::Type::classes;
  const std::string& name = model.design.layout().response.name;
  if (!options.quantiles.empty() && options.type != "quantile") {
    refuse("--quantile goes with --type quantile. Add that, or leave it out.");
  }
  if (options.type == "link") {
    Question question{
        std::make_unique<LinearPredictor>(),
        fmt::format("the linear predictor of {} ({} scale)", name, family.link().name())};
    if (classes && !family.traits().ordered) ask_by_class(model, 1, question);
    if (family.traits().ordered) question.description += ", less the first threshold";
    return question;
  }
  const std::string mean = model.success.empty()
                               ? fmt::format("the mean of {}", name)
                               : fmt::format("the chance that {} is {}", name, model.success);
  if (options.type == "response" && family.traits().link_gives_mean) {
    return {std::make_unique<LinkedMean>(family), mean};
  }
  std::vector<Quantity> quantities = family.quantities();
  quantities.insert(quantities.begin(),
                    {"response", mean, false,
                     [&family](const Row& row, double) { return whole_mean(family, row); }});
  const auto found = std::ranges::find(
      quantities, classes && options.type == "response" ? "probability" : options.type,
      &Quantity::type);
  if (found == quantities.end()) {
    std::vector<std::string> types;
    types.reserve(quantities.size() + 1);
    for (const Quantity& quantity : quantities) types.push_back(quantity.type);
    types.insert(types.begin() + 1, "link");
    refuse("This model has no prediction of type '{}'. It has {}.", options.type, list_of(types));
  }
  Question question{std::make_unique<Derived>(*found, model), found->description};
  if (classes) ask_by_class(model, 0, question);
  if (options.type == "quantile") {
    question.description += " of " + name;
    ask_quantiles(options.quantiles, question);
  }
  return question;
}

}  // namespace linkfit
