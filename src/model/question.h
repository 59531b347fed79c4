#pragma once

// What can be asked of a row's predictors: the mean, the linear predictor, a chance, a quantile.

#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/state.h"

namespace linkfit {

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
  [[nodiscard]] virtual Prediction limit(double sign) const {
    return {sign * std::numeric_limits<double>::infinity()};
  }
  /// The predictor whose limit is the target's, if there is one such.
  [[nodiscard]] virtual std::optional<std::size_t> predictor(double /*argument*/) const {
    return std::nullopt;
  }

  /// From the value on its scale, with the multiple of its error that gives an interval.
  [[nodiscard]] Prediction predict(double value, double error, double multiple) const {
    return map_back({value, error, value - (multiple * error), value + (multiple * error)});
  }
};

/// What to predict: for each row of the data, one result for each argument.
struct Question {
  std::unique_ptr<Target> target;
  std::string description;
  std::vector<double> arguments{0};
  std::optional<ResultColumn> argument_names{};
};

/// Reads the options' type and quantiles. The model must outlive the question.
Question question_of(const ModelState& model, const PredictOptions& options);

/// A row that never passes the hurdle is 0, though the mean above zero is unknown.
double whole_mean(const Family& family, const Row& row);

const Labels& classes_of(const ModelState& model);

/// A log or logit that only a row at its limit has.
inline constexpr double kAtLimit = 40;

}  // namespace linkfit
