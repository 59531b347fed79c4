#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "linkfit/spec.h"

namespace linkfit {

/// Links and families take rows in blocks of at most this many, and a multiple of `kRowMultiple`.
inline constexpr std::size_t kFamilyRows = 256;
inline constexpr std::size_t kRowMultiple = 16;

/// A function of the predictor and its two derivatives, for a block of rows.
struct alignas(64) Curves {
  double value[kFamilyRows];
  double slope[kFamilyRows];
  double bend[kFamilyRows];
};

/// The tie g(mu) = eta between a mean and a linear predictor. A family asks for the mean on the
/// scale its density is written in. Nothing is clamped: outside the link's domain, or where the log
/// of a negative number is asked for, the value is NaN.
class Link {
 public:
  struct Traits {
    std::string name;
    /// Eta has no unit and no bound, as with the log and the logit.
    bool unit_free = true;
    bool probability = false;  ///< every mean lies in (0, 1)
    /// The means that eta = -infinity and +infinity approach, if they are finite.
    double low_limit = std::numeric_limits<double>::quiet_NaN();
    double high_limit = std::numeric_limits<double>::quiet_NaN();
    /// An eta at which those limits hold to rounding.
    double far = 100;
  };

  explicit Link(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Link() = default;
  [[nodiscard]] const Traits& traits() const { return traits_; }
  [[nodiscard]] const std::string& name() const { return traits_.name; }

  virtual void mean(std::size_t rows, const double* eta, Curves& mu) const = 0;
  virtual void log_mean(std::size_t rows, const double* eta, Curves& log_mu) const = 0;
  /// log mu and log(1 - mu).
  virtual void log_tails(std::size_t rows, const double* eta, Curves& lower,
                         Curves& upper) const = 0;

  struct Point {
    double mean;
    double slope;  ///< d mu / d eta
  };
  [[nodiscard]] virtual Point at(double eta) const = 0;
  /// g(mu); not finite for a mean that the link cannot give.
  [[nodiscard]] virtual double predictor(double mu) const = 0;

 private:
  Traits traits_;
};

using LinkPtr = std::shared_ptr<const Link>;

LinkPtr make_link(const std::string& name);
LinkPtr make_link(const Distribution& distribution);

}  // namespace linkfit
