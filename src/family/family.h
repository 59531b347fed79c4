#pragma once

// The contract between a family and the rest of the engine: a log-density of K linear predictors.

#include <cmath>
#include <cstddef>
#include <cstdint>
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

  [[nodiscard]] double variance() const { return sum_of_squares / weight; }
};

/// The values that a response may take.
struct Support {
  enum class Type : std::uint8_t { continuous, count, proportion };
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

/// One linear predictor of a family.
struct Predictor {
  /// Which formula gives its columns. A plain parameter is a predictor with an intercept alone.
  enum class Formula : std::uint8_t { main, constant };
  Formula formula = Formula::main;
  bool unit_free = true;  ///< see `Link::Traits`
};

/// Where to start from.
struct Start {
  /// Each predictor's value when nothing is known about a row.
  std::vector<double> predictors;
  /// A row's mean is guessed at `mean + trust * (y - mean)`.
  double mean = 0;
  double trust = 0;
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
    bool reports_observed = false;  ///< both curvatures are the same
    bool quadratic = false;         ///< the information doesn't depend on the coefficients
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

  /// Appends the margins of a row, for the search for separation.
  virtual void margins(double y, double second, std::span<const double> eta,
                       std::vector<Margin>& out) const = 0;
  /// Moves a row's predictors to their limit along a direction; `drift` is its effect on each, and
  /// counts as zero up to `tie`.
  virtual void to_limit(std::span<const double> drift, double tie, std::span<double> eta) const;

  [[nodiscard]] virtual double mean(const Row& row) const { return link_->at(row.eta[0]).mean; }
  [[nodiscard]] virtual double variance(const Row& row) const = 0;
  /// P(Y <= y). This and `draw` need a likelihood.
  [[nodiscard]] virtual double cdf(double y, const Row& row) const = 0;
  [[nodiscard]] virtual double draw(const Row& row, Random& random) const = 0;

 private:
  Traits traits_;
  LinkPtr link_;
};

/// What a family is made from.
struct FamilyOptions {
  std::string name;
  LinkPtr link;
};

}  // namespace linkfit
