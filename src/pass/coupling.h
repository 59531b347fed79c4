#pragma once

// What joins the levels of several absorbed factors in the information. A table of it would have a
// cell for each pair of levels, so the rows themselves are kept, each with its levels and weight.

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/workers.h"
#include "pass/block.h"

namespace linkfit {

/// The rows, in the order of the largest factor's levels. *Cells* number the levels of all the
/// factors: first that one's, the *major* cells, and then the others', the *minor* cells.
struct Crossing {
  /// `each_block` shows the blocks of a source of so many rows, perhaps from several threads.
  Crossing(const Shape& shape, std::size_t source_rows,
           const std::function<void(const std::function<void(Block&)>&)>& each_block);

  /// Puts each row's information of the first predictor in its place.
  void keep_weights(const Block& block, double* weights) const;

  [[nodiscard]] int factors() const { return static_cast<int>(first_cells.size()) - 1; }
  [[nodiscard]] int majors() const { return first_cells[1]; }
  [[nodiscard]] int minors() const { return first_cells.back() - majors(); }
  [[nodiscard]] std::size_t rows() const { return starts.back(); }
  /// A row's level of a factor but the first, counted from the first minor cell.
  [[nodiscard]] int minor(std::size_t row, int factor) const {
    return minor_cells.get()[(row * (factors() - 1)) + factor - 1];
  }

  std::vector<int> first_cells;       ///< of each factor, and then the count of all
  std::vector<std::uint32_t> starts;  ///< of each major cell's rows, and then the count of all
  std::shared_ptr<std::int32_t> minor_cells;
  std::shared_ptr<std::uint32_t> places;  ///< of each row of the source
};

/// The cell of each position in the leading block.
Eigen::ArrayXi leading_cells(const Plan& plan);

/// Several vectors are swept at once, with this many values side by side for each cell.
inline constexpr int kSweepWidth = 8;

/// One reading of the rows. With u the sum of `values` over a row's minor cells, each major cell
/// gets s, the sum of w u over its rows, and with it the value t = base - scale * s. Each minor
/// cell then gets the sum over its rows of w times the values of the row's other cells.
struct Sweep {
  int width;  ///< 1 or `kSweepWidth`
  const double* values;
  const double* base;   ///< null for zeros
  const double* scale;  ///< one for each major cell
  double* major_sums;
  double* minor_sums;
};

struct Coupling {
  std::shared_ptr<const Crossing> crossing;
  std::shared_ptr<const double> weights;  ///< in the crossing's order
  Eigen::ArrayXi cells;                   ///< of each position in the leading block
  Workers* workers;                       ///< must outlive each sweep

  void sweep(const Sweep& sweep) const;
  /// The same with each weight replaced by its size.
  [[nodiscard]] Coupling absolute() const;
  /// The sum of the weights at each position.
  [[nodiscard]] Vector diagonal() const;
};

/// Adds what the rows of the major cells from `first` to `end` give to the minor sums.
void sweep_cells(const Coupling& coupling, const Sweep& sweep, int first, int end);

}  // namespace linkfit
