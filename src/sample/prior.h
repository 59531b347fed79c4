#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace linkfit {

/// The prior of one parameter, or of a correlation matrix.
struct Prior {
  enum class Kind : std::uint8_t {
    flat,
    normal,
    student_t,
    cauchy,
    half_normal,
    half_student_t,
    half_cauchy,
    exponential,
    lkj,
  };
  struct LogDensity {
    double value;  ///< up to a constant
    double slope;
  };

  Kind kind = Kind::flat;
  double location = 0;
  double scale = 1;  ///< of an exponential, 1 / rate
  double shape = 1;  ///< Student's degrees of freedom, or LKJ's eta

  /// Reads text such as "normal(0, 2.5)" or "Half-Cauchy(1)", and refuses what is not a prior.
  static Prior parse(std::string_view text);
  /// As `parse` reads it, to four significant digits.
  [[nodiscard]] std::string text() const;

  /// It has no mass below 0, where the log-density is minus infinity.
  [[nodiscard]] bool is_positive() const;
  /// An LKJ prior is not that of one number, and counts as flat here and in `curvature`.
  [[nodiscard]] LogDensity at(double x) const;
  /// The information that it stands for in a normal approximation: 1 / scale^2, or 0 if flat.
  [[nodiscard]] double curvature() const;

  bool operator==(const Prior&) const = default;
};

struct TermPrior {
  std::string term;  ///< empty if the text names none
  Prior prior;
};
/// Reads "TERM=PRIOR", split at the last '=' since a term may hold one, or a prior alone.
TermPrior parse_term_prior(std::string_view text);

}  // namespace linkfit
