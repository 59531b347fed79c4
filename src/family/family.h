#pragma once

// The contract between a family and the rest of the engine: a log-density of K linear predictors.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"
#include "family/link.h"

namespace linkfit {

/// The left-hand side for a block of rows. A null column is 1 in every row.
struct Responses {
  std::size_t count = 0;  ///< a multiple of `kRowMultiple`, at most `kFamilyRows`
  const double* y = nullptr;
  const double* second = nullptr;  ///< the trials of `cbind`, or the event of `Surv`
  const double* weight = nullptr;  ///< prior weights, times the trials of `cbind`
  const double* freq = nullptr;

  [[nodiscard]] Responses unweighted() const { return {count, y, second, nullptr, freq}; }
};

/// One array for each predictor, `stride` apart.
template <class T>
struct PerPredictor {
  T* first = nullptr;
  std::size_t stride = 0;

  T* operator[](std::size_t k) const { return first + (k * stride); }
};
using Predictors = PerPredictor<const double>;

/// Where a family writes each row's log-density and its derivatives in the predictors.
struct RowTerms {
  double* value = nullptr;
  double* scores = nullptr;
  double* informations = nullptr;
  std::size_t stride = 0;

  [[nodiscard]] double* score(std::size_t k) const { return scores + (k * stride); }
  /// Minus the second derivative, for l <= k.
  [[nodiscard]] double* information(std::size_t k, std::size_t l) const {
    return informations + (((k * (k + 1) / 2) + l) * stride);
  }
};

/// Newton's method steers by the observed information. Standard errors come from whichever is the
/// convention for the family: the expected information for the classic ones.
enum class Curvature : std::uint8_t { observed, reported };

/// A function of the log of the dispersion, near one point.
struct Taylor {
  double value = 0;
  double slope = 0;
  double bend = 0;
};

/// What is known of the response before any fit. Means and variances are weighted.
struct ResponseSummary {
  double count = 0;   ///< rows, each as often as its frequency
  double weight = 0;  ///< the sum of weight times frequency
  double mean = 0;
  double sum_of_squares = 0;  ///< about the mean
  double zero_weight = 0;     ///< the part of `weight` in rows where y is 0
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  std::size_t least_row = 0;
  std::size_t most_row = 0;
  bool fractional = false;            ///< some y is not whole
  bool fractional_successes = false;  ///< some y times its trials is not whole
  /// Equal for two fits that saw the same responses in the same rows.
  std::uint64_t fingerprint = 0;
  std::vector<double> class_weights{};  ///< of each class, where y is one

  [[nodiscard]] bool is_yes_no() const { return least == 0 && most == 1 && !fractional; }
  [[nodiscard]] double variance() const { return sum_of_squares / weight; }
};

/// The values that a response may take.
struct Support {
  enum class Type : std::uint8_t { continuous, count, proportion, classes };
  Type type = Type::continuous;
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  bool open = false;  ///< the bounds themselves are excluded

  [[nodiscard]] bool holds(double y) const {
    return open ? y > lower && y < upper : y >= lower && y <= upper;
  }
  static Support positive() { return {.lower = 0, .open = true}; }
  static Support counts() { return {.type = Type::count, .lower = 0}; }
};

/// One linear predictor of a family. A plain parameter is a predictor with an intercept alone.
struct Predictor {
  /// Which formula gives its columns, and so where its estimates are reported.
  enum class Role : std::uint8_t { main, zero, dispersion, constant, threshold };
  Role role = Role::main;
  bool unit_free = true;  ///< see `Link::Traits`
  /// What it is, for a table's title ("log of theta"); or its class, or its threshold's name.
  std::string label{};
  /// A constant is reported as `transform` of its value under this key, such as "theta".
  std::string key{};
  enum class Transform : std::uint8_t { none, exp, one_plus_exp };
  Transform transform = Transform::exp;
  bool ignores_zeros = false;  ///< rows with y = 0 say nothing about it
};

/// Where to start from.
struct Start {
  /// Each predictor's value when nothing is known about a row.
  std::vector<double> predictors;
  /// A row's mean is guessed at `mean + trust * (y - mean)`.
  double mean = 0;
  double trust = 0;
  /// Others to climb from, where the likelihood may have several maxima.
  std::vector<Start> alternatives{};
};

/// A difference of predictors, eta[rising] - eta[falling], on which one row's likelihood depends.
/// An index of -1 stands for zero.
struct Margin {
  enum class State : std::uint8_t {
    pinned,  ///< the likelihood falls if it runs off either way
    open,    ///< the likelihood never falls as it grows, as with a success under the logit
    spent,   ///< it is so large that the likelihood has all but stopped depending on it
  };
  int rising = -1;
  int falling = -1;
  State state = State::pinned;

  /// Predictor k alone, with the state that holds towards the infinity of `sign`.
  static Margin of(int k, double sign = 1, State state = State::pinned) {
    return sign > 0 ? Margin{k, -1, state} : Margin{-1, k, state};
  }
};

/// One row's distribution, for the functions that take a row at a time.
struct Row {
  std::span<const double> eta;
  double weight = 1;      ///< for a proportion, the trials
  double dispersion = 1;  ///< of a family whose `Traits::dispersion` is `pearson`
};

/// Something to predict besides the mean.
struct Quantity {
  std::string type;  ///< as `PredictOptions` names it
  std::string description;
  bool probability = false;  ///< otherwise it is positive
  /// `argument` is a quantile's probability, or a class.
  std::function<double(const Row&, double argument)> value;
};

class Family;
using FamilyPtr = std::shared_ptr<const Family>;

class Family {
 public:
  enum class Dispersion : std::uint8_t {
    fixed,    ///< it is 1, or it is a predictor
    pearson,  ///< it drops out of the fit and is estimated from the residuals
  };
  struct Traits {
    std::string name;
    Support support{};
    std::vector<Predictor> predictors{};
    Dispersion dispersion = Dispersion::fixed;
    bool has_likelihood = true;
    bool has_deviance = false;      ///< the value is minus half a deviance
    bool reports_observed = false;  ///< both curvatures are the same
    bool quadratic = false;         ///< the information doesn't depend on the coefficients
    bool link_gives_mean = true;    ///< of the whole response, from the first predictor alone
    bool takes_censoring = false;
    bool ordered = false;  ///< classes, whose first threshold is minus the intercept
    /// The response is normal given all the predictors, so the tests are t tests and the
    /// likelihood can be restricted.
    bool normal_errors = false;
    /// A row's weight divides its variance. Otherwise it counts as copies, or trials.
    bool weights_are_precisions = false;

    [[nodiscard]] bool has_t_tests() const {
      return normal_errors || dispersion == Dispersion::pearson;
    }
    [[nodiscard]] bool has(Predictor::Role role) const {
      return std::ranges::contains(predictors, role, &Predictor::role);
    }
  };

  Family(Traits traits, LinkPtr link) : traits_(std::move(traits)), link_(std::move(link)) {}
  virtual ~Family() = default;
  [[nodiscard]] const Traits& traits() const { return traits_; }
  [[nodiscard]] std::size_t size() const { return traits_.predictors.size(); }
  /// The link of the first predictor.
  [[nodiscard]] const Link& link() const { return *link_; }

  /// A row's log-density is `value / dispersion + constant`. This writes the value, which for an
  /// exponential family is minus half the unit deviance, and its derivatives. The value is NaN
  /// where the predictors give no valid distribution.
  virtual void terms(const Responses& rows, Predictors eta, Curvature curvature,
                     const RowTerms& out) const = 0;
  /// The sum of the constants, which no predictor enters.
  [[nodiscard]] virtual Taylor constant(const Responses& rows, double log_dispersion) const = 0;

  [[nodiscard]] virtual Start start(const ResponseSummary& response) const = 0;
  struct Guess {
    double eta;
    double information;
  };
  /// The first predictor of a row whose mean is `mu`, and how much a row like it says about that.
  [[nodiscard]] virtual Guess guess(double mu) const { return {link_->predictor(mu), 1}; }

  /// The derivative in predictor k of the log of the first predictor's information, for penalties
  /// on its determinant. NaN if the family has no such penalty.
  [[nodiscard]] virtual double information_slope(std::size_t /*k*/, double /*first_eta*/) const {
    return std::numeric_limits<double>::quiet_NaN();
  }
  /// The exponential family that this is once the predictors after the first are these constants,
  /// or null. It gives the deviance.
  [[nodiscard]] virtual FamilyPtr given(std::span<const double> /*constants*/) const {
    return nullptr;
  }

  /// Appends the margins of a row, for the search for separation. By default all are pinned.
  virtual void margins(double y, double second, std::span<const double> eta,
                       std::vector<Margin>& out) const;
  /// Moves a row's predictors to their limit along a direction; `drift` is its effect on each, and
  /// counts as zero up to `tie`.
  virtual void to_limit(std::span<const double> drift, double tie, std::span<double> eta) const;

  [[nodiscard]] virtual double mean(const Row& row) const { return link_->at(row.eta[0]).mean; }
  [[nodiscard]] virtual double variance(const Row& row) const = 0;
  /// P(Y <= y). This and `draw` need a likelihood.
  [[nodiscard]] virtual double cdf(double y, const Row& row) const = 0;
  [[nodiscard]] virtual double draw(const Row& row, Random& random) const = 0;
  /// The functions refer to the family, which must outlive them.
  [[nodiscard]] virtual std::vector<Quantity> quantities() const;

 protected:
  [[nodiscard]] const LinkPtr& shared_link() const { return link_; }

 private:
  Traits traits_;
  LinkPtr link_;
};

/// What a family is made from.
struct FamilyOptions {
  std::string name;
  LinkPtr link;
  bool dispersion_formula = false;
  /// The dispersion must be a predictor even without a formula, as under a hurdle.
  bool joint_dispersion = false;
  double power = 0;                    ///< of the Tweedie variance
  std::vector<std::string> classes{};  ///< of a response that is a class
  FamilyPtr inner{};                   ///< for a family that wraps another

  [[nodiscard]] Predictor mean() const { return {.unit_free = link->traits().unit_free}; }
  /// The log of the parameter `key`, with the dispersion's formula if there is one.
  [[nodiscard]] Predictor log_of(const std::string& key) const {
    return {.role = dispersion_formula ? Predictor::Role::dispersion : Predictor::Role::constant,
            .label = "log of " + key,
            .key = key};
  }
};

/// Past this distance from its usual range, a predictor's effect is too small for Newton's method
/// to follow, and its margin is `spent`.
inline constexpr double kSpent = 14;

}  // namespace linkfit
