#pragma once

// The fitted rows as a copy that can be resampled, or given another response.

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/study.h"

namespace linkfit {

/// A study's rows in one frame, with the response as the family takes it, and always a frequency.
struct Rowset {
  /// With `spelt_out`, a row is there as many times as its frequency says.
  Rowset(const Study& study, bool spelt_out);

  [[nodiscard]] std::span<const double> y() const { return numbers[layout.response.first]; }
  [[nodiscard]] std::span<const double> freq() const { return numbers[layout.response.freq]; }

  Layout layout;
  std::size_t rows = 0;
  std::vector<std::vector<double>> numbers;  ///< empty where no pass reads one
  std::vector<std::vector<std::int32_t>> levels;
};

/// A study's problem on a rowset, with some columns or rows changed. It has the same coefficients.
class Variant {
 public:
  /// Everything must outlive it.
  Variant(const Study& study, const Rowset& rowset, Workers& workers);
  Variant(const Variant&) = delete;
  Variant& operator=(const Variant&) = delete;

  /// Room for values that take the place of the response's.
  std::span<double> own_y() { return own(rowset_.layout.response.first); }
  /// Takes each row as many times as its count says.
  void resample(std::span<const double> counts);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] Pass& pass() { return pass_; }

 private:
  std::span<double> own(int number);

  const Rowset& rowset_;
  std::vector<std::vector<double>> numbers_;
  std::vector<std::vector<std::int32_t>> levels_;
  std::vector<std::uint32_t> picks_;
  Frame frame_;
  Frames frames_;
  Shape shape_;
  Pass pass_;
  Problem problem_;
};

}  // namespace linkfit
