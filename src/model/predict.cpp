#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "base/errors.h"
#include "model/rows.h"
#include "pass/row_variance.h"

namespace linkfit {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Prediction {
  double fit = kUndefined;
  double std_error = kUndefined;
  double lower = kUndefined;
  double upper = kUndefined;
};

/// A function of a row's predictors. Its interval is made on a scale where it is nearly normal,
/// with the error that the delta method gives there, and is mapped back.
class Target {
 public:
  virtual ~Target() = default;
  /// The value on that scale.
  [[nodiscard]] virtual double at(std::span<const double> eta, double argument) const = 0;
  virtual void gradient(std::span<double> eta, double argument, PerPredictor<double> out) const = 0;
  [[nodiscard]] virtual Prediction map_back(const Prediction& on_scale) const { return on_scale; }
  /// The same for a value that separation has taken to its limit.
  [[nodiscard]] virtual Prediction limit(double sign) const { return {sign * kInfinity}; }
  /// The predictor whose limit is the target's, if there is one such.
  [[nodiscard]] virtual std::optional<std::size_t> predictor(double /*argument*/) const {
    return std::nullopt;
  }
};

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
    Prediction result{mean, std::abs(slope) * on_scale.std_error, link_.at(on_scale.lower).mean,
                      link_.at(on_scale.upper).mean};
    if (std::isnan(on_scale.std_error)) return {mean};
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

/// What to predict: for each row of the data, one result for each argument.
struct Question {
  std::unique_ptr<Target> target;
  std::string description;
  std::vector<double> arguments{0};
  std::optional<ResultColumn> argument_names{};
};

const Labels& classes_of(const ModelState& model) {
  const Layout& layout = model.design.layout();
  return layout.levels[layout.response.first];
}

void ask_by_class(const ModelState& model, std::size_t first, Question& question) {
  const Labels classes(classes_of(model).begin() + static_cast<std::ptrdiff_t>(first),
                       classes_of(model).end());
  question.arguments.resize(classes.size());
  std::iota(question.arguments.begin(), question.arguments.end(), 0);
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

/// A row that never passes the hurdle is 0, though the mean above zero is unknown.
double whole_mean(const Family& family, const Row& row) {
  const bool stopped = std::isnan(row.eta[0]) && family.traits().has(Predictor::Role::zero) &&
                       family.cdf(0, row) == 1;
  return stopped ? 0 : family.mean(row);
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

using Cells = std::array<std::vector<double>, 4>;

void answer(const ModelState& model, const Question& question, double multiple, ModelRows& rows,
            Cells& cells) {
  constexpr double kAtLimit = 40;  // a log or logit that only a row at its limit has
  const Block& block = rows.block();
  const Target& target = *question.target;
  const RowTerms spare = block.terms();
  for (std::size_t a = 0; a < question.arguments.size(); ++a) {
    const double argument = question.arguments[a];
    for (std::size_t i = 0; i < block.rows(); ++i) {
      target.gradient(rows.predictors(i), argument, {spare.score(0) + i, spare.stride});
    }
    row_variances(block, model.covariance, {spare.score(0), spare.stride}, spare.value);
    for (std::size_t i = 0; i < block.rows(); ++i) {
      if (!rows.estimable(i)) continue;
      const double value = target.at(rows.predictors(i), argument);
      const double error = std::sqrt(model.estimates.dispersion * std::max(spare.value[i], 0.0));
      const std::optional<std::size_t> own = target.predictor(argument);
      const bool at_limit =
          own ? rows.at_limit(*own, i) : rows.at_limit(i) && std::abs(value) > kAtLimit;
      if (std::isnan(value)) continue;
      const Prediction result = at_limit
                                    ? target.limit(std::copysign(1, value))
                                    : target.map_back({value, error, value - (multiple * error),
                                                       value + (multiple * error)});
      const std::size_t at = (block.source_row(i) * question.arguments.size()) + a;
      std::tie(cells[0][at], cells[1][at], cells[2][at], cells[3][at]) =
          std::tuple(result.fit, result.std_error, result.lower, result.upper);
    }
  }
}

/// A row for each row of the data: the likeliest class, then the chance of each.
std::vector<ResultColumn> class_columns(const Labels& classes, const std::vector<double>& chances) {
  const std::size_t rows = chances.size() / classes.size();
  std::vector<ResultColumn> columns{{"fit", "Likeliest", std::vector<std::string>(rows)}};
  for (const std::string& name : classes)
    columns.push_back({"p_" + name, "P(" + name + ")", std::vector<double>(rows)});
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span own(&chances[row * classes.size()], classes.size());
    if (!std::isnan(own[0]))
      std::get<1>(columns[0].cells)[row] = classes[std::ranges::max_element(own) - own.begin()];
    for (std::size_t c = 0; c < classes.size(); ++c)
      std::get<0>(columns[c + 1].cells)[row] = own[c];
  }
  return columns;
}

/// Each cell `each` times over, and then all of that `whole` times.
void repeat(ResultColumn& column, std::size_t each, std::size_t whole) {
  std::visit(
      [&](auto& cells) {
        std::remove_reference_t<decltype(cells)> repeated;
        for (std::size_t i = 0; i < cells.size() * each * whole; ++i)
          repeated.push_back(cells[i / each % cells.size()]);
        cells = std::move(repeated);
      },
      column.cells);
}

}  // namespace

Result Model::predict(const Source& data, const PredictOptions& options,
                      const Control& control) const {
  const ModelState& model = *state_;
  const Family::Traits& traits = model.family->traits();
  const Question question = question_of(model, options);
  const double multiple = interval_multiple(options.level, model.test_df());
  const std::size_t rows = count_rows(data);
  const std::size_t each = question.arguments.size();

  Cells cells;
  cells.fill(std::vector<double>(rows * each, kUndefined));
  Result result{.values = {{"type", options.type}, {"level", options.level}},
                .heading = {{"Predicted", question.description}}};
  result.notes = visit_rows(model, data, Design::Use::prediction, rows, control,
                            [&](ModelRows& own) { answer(model, question, multiple, own, cells); });
  const auto impossible = [&](double mean) {
    return mean < traits.support.lower || mean > traits.support.upper;
  };
  if (options.type == "response" && std::ranges::any_of(cells[0], impossible)) {
    result.notes.push_back(
        {"out_of_range",
         fmt::format("For some rows the {} link gives a mean that the {} family cannot "
                     "have. The model does not reach that far.",
                     model.family->link().name(), traits.name)});
  }
  const bool heavy = !traits.link_gives_mean && options.type == "response";
  if (heavy && model.basis->limit.empty() && std::ranges::count(cells[0], kInfinity) > 0) {
    result.notes.push_back(
        {"infinite_mean",
         "For some rows the fitted distribution has so long a tail that its "
         "mean is infinite. Without a hurdle, --type quantile gives the median."});
  }

  std::vector<ResultColumn> own;
  const bool wide = options.type == "response" && traits.support.type == Support::Type::classes;
  if (wide) {
    own = class_columns(classes_of(model), cells[0]);
  } else {
    if (question.argument_names) repeat(own.emplace_back(*question.argument_names), 1, rows);
    own.push_back({"fit", "Fit", std::move(cells[0])});
    own.push_back({"std_error", "Std. error", std::move(cells[1])});
    own.push_back({"lower", fmt::format("Lower {:g}%", 100 * options.level), std::move(cells[2])});
    own.push_back({"upper", fmt::format("Upper {:g}%", 100 * options.level), std::move(cells[3])});
  }
  const bool several = !wide && each > 1;
  if (several) {
    std::vector<double> numbers(rows);
    std::iota(numbers.begin(), numbers.end(), 1);
    repeat(*own.insert(own.begin(), {"row", "Row", std::move(numbers), ResultColumn::Style::data}),
           each, 1);
  }
  std::vector<ResultColumn> columns = kept_columns(data, options.keep, own);
  for (ResultColumn& column : columns) {
    if (several) repeat(column, each, 1);
  }
  std::ranges::move(own, std::back_inserter(columns));
  result.tables.push_back({"rows", "", std::move(columns)});
  return result;
}

}  // namespace linkfit
