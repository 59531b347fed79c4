#pragma once

// The transforms that formulas can call.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formula/expression.h"

namespace linkfit::formula {

// bases.cpp

enum class Statistic : std::uint8_t { mean, sd, median, min, max };
std::shared_ptr<Transform> make_summary(Statistic statistic);

/// (x - centre) / scale. What is not given is learnt: the mean, and the root mean square about
/// the centre on n - 1.
std::shared_ptr<Transform> make_scale(std::optional<double> centre, std::optional<double> scale);

/// Polynomials of degrees 1 to `degree`: powers if `raw`, and else orthonormal over the data.
std::shared_ptr<Transform> make_polynomials(int degree, bool raw);

// splines.cpp

struct SplineOptions {
  bool natural = false;  ///< cubic, and straight beyond the boundary
  int degree = 3;
  bool intercept = false;
  int knot_count = 0;              ///< of interior knots
  std::vector<double> knots{};     ///< in rising order; at quantiles if none are given
  std::vector<double> boundary{};  ///< the data's range if not given

  [[nodiscard]] int width() const {
    return knot_count + (natural ? 1 : degree) + (intercept ? 1 : 0);
  }
};
std::shared_ptr<Transform> make_spline(SplineOptions options);

// categories.cpp

struct CutOptions {
  int intervals = 0;
  std::vector<double> breaks{};  ///< in rising order; equal steps over the data if none are given
  std::vector<double> labels{};  ///< keys; made from the breaks if none are given
  bool numbered = false;         ///< gives the interval's position instead of a label
  bool right = true;
  bool include_lowest = false;
  int digits = 3;
};
std::shared_ptr<Transform> make_cut(CutOptions options);

/// 1 for the values in `table`, and 0 for the others.
std::shared_ptr<Transform> make_membership(const std::vector<double>& table);

/// The key `labels[i]` for the value `levels[i]`. Other values are missing.
std::shared_ptr<Transform> make_recoding(const std::vector<double>& levels,
                                         std::vector<double> labels);

/// The position from 1 of each value among the levels of `factor`.
std::shared_ptr<Transform> make_level_numbers(const Expression& factor);

/// The levels of `factor` under new names. A single name is a stem, to which positions are added.
std::shared_ptr<Transform> make_relabelling(const Expression& factor, Labels names);

/// The levels of `factor` that have `least` rows or more, and `other` for any other value.
std::shared_ptr<Transform> make_pool(const Expression& factor, double least, std::string other);

/// The number that each word spells.
std::shared_ptr<Transform> make_number_parser();

/// An event indicator as 0 and 1, whether the data has those or 1 and 2.
std::shared_ptr<Transform> make_event_coding();

}  // namespace linkfit::formula
