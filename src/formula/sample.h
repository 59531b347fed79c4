#pragma once

// What transforms may ask of the data they learn from. Each question is one scan.

#include <array>
#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "formula/expression.h"
#include "formula/reader.h"

namespace linkfit::formula {

/// The finite values of `x` in the rows where `where` holds, each as often as `freq` says.
/// Whether a row is complete plays no part.
class Sample {
 public:
  Sample(Reader& reader, const Expression& x, const Expression* where, const Expression* freq,
         const std::vector<std::uint8_t>* only = nullptr)
      : reader_(reader), x_(x), where_(where), freq_(freq), only_(only) {}

  struct Extent {
    double count = 0;
    double sum = 0;
    double least = std::numeric_limits<double>::infinity();
    double greatest = -std::numeric_limits<double>::infinity();
    [[nodiscard]] double mean() const { return least == greatest ? least : sum / count; }
  };
  /// Refuses, in the name of the `call` that asks, if there are no values.
  [[nodiscard]] Extent extent_for(std::string_view call) const;

  using Values = std::span<const double>;
  using Sums = std::array<double, 2>;
  /// Adds up what `of_block` makes of some values and their frequencies, in a fixed order.
  [[nodiscard]] Sums sums(const std::function<Sums(Values x, Values freq)>& of_block) const;

  /// In rising order. The search stops once there are over `enough`.
  [[nodiscard]] std::vector<double> distinct(std::size_t enough) const;
  /// How often each of `keys` occurs. They are all that `distinct` gives.
  [[nodiscard]] std::vector<double> counts(const std::vector<double>& keys) const;

  /// R's default quantiles of the values within [low, high], at rising probabilities. Empty if
  /// there are no such values.
  [[nodiscard]] std::vector<double> quantiles(Values probabilities, double low, double high) const;

  [[nodiscard]] Sample of_all_rows() const { return {reader_, x_, nullptr, nullptr}; }
  [[nodiscard]] const Expression& expression() const { return x_; }
  [[nodiscard]] const Reader& reader() const { return reader_; }

 private:
  /// `add(part, x, freq)` fills a part for each task, and `merge(part)` takes them in order.
  template <class Part, class Add, class Merge>
  void reduce(Add add, Merge merge) const;
  /// The same into `all`, which `join(all, theirs)` completes if other machines have rows too.
  template <class Part, class Total, class Add, class Merge, class Join>
  void pool(Total& all, Add add, Merge merge, Join join) const;

  /// The values at the rising ranks that `ranks_among` gives for their count. The first holds all
  /// the values at once. The second holds none, and scans five times for some more of their bits.
  [[nodiscard]] std::vector<double> gather(
      const std::function<std::vector<double>(double)>& ranks_among, double low, double high) const;
  [[nodiscard]] std::vector<double> narrow_down(
      const std::function<std::vector<double>(double)>& ranks_among, double low, double high) const;

  Reader& reader_;
  const Expression& x_;
  const Expression* where_;
  const Expression* freq_;
  const std::vector<std::uint8_t>* only_;  ///< 1 for each row that may count; null for all
};

}  // namespace linkfit::formula
