#include "pass/margins.h"

#include <algorithm>
#include <cmath>

#include "pass/row_terms.h"

namespace linkfit {
namespace {

/// A margin this large may be running off even if the last step didn't show it.
constexpr double kLarge = 3;
constexpr double kAtLimit = 50;
/// Columns and directions are scaled to about 1, so a move below this is rounding.
constexpr double kNoMove = 1e-10;

double value_of(const Margin& margin, PerPredictor<double> eta, std::size_t i) {
  return (margin.rising < 0 ? 0 : eta[margin.rising][i]) -
         (margin.falling < 0 ? 0 : eta[margin.falling][i]);
}

void evaluate(Block& block, const std::vector<Combination>& vector, PerPredictor<double> out) {
  for (std::size_t k = 0; k < vector.size(); ++k) {
    std::fill_n(out[k], block.padded(), 0.0);
    block.add(k, vector[k], out[k]);
  }
}

}  // namespace

MarginSorter::MarginSorter(const Plan& plan, const Family& family, const Drift& drift)
    : family_(family),
      drift_(drift),
      point_(plan.arrange_scaled(drift.point)),
      step_(plan.arrange_scaled(drift.step)),
      probe_(plan.arrange_scaled(generic_sum(drift.directions))),
      directions_of_column_(plan.shape.size()) {
  for (int index = 0; index < std::ssize(drift.directions); ++index) {
    for (const auto [column, value] : drift.directions[index]) {
      directions_of_column_[column].push_back({index, value});
    }
  }
}

/// Calls `use(row, margin, may_run_off)` for the rows that are `wanted`.
template <class Wanted, class Use>
void MarginSorter::each_margin(Block& block, Wanted wanted, Use use) const {
  const PerPredictor<double> eta = block.eta();
  for (std::size_t k = 0; k < point_.size(); ++k) {
    block.set_to_offsets(k, eta[k]);
    block.add(k, point_[k], eta[k]);
  }
  block.move_to_limit(family_);
  evaluate(block, step_, block.drift());

  const Responses& rows = block.responses();
  std::vector<double> row_eta(point_.size());
  std::vector<Margin> margins;
  for (std::size_t i = 0; i < block.rows(); ++i) {
    if (!wanted(i)) continue;
    for (std::size_t k = 0; k < row_eta.size(); ++k) row_eta[k] = eta[k][i];
    margins.clear();
    family_.margins(rows.y[i], rows.second != nullptr ? rows.second[i] : 1, row_eta, margins);
    for (const Margin& margin : margins) {
      if (margin.state == Margin::State::pinned) {
        use(i, margin, false);
        continue;
      }
      const double value = value_of(margin, eta, i);
      const double move = value_of(margin, block.drift(), i);
      const bool open = margin.state == Margin::State::open;
      use(i, margin, value > (open ? kLarge : kAtLimit) || move > (open ? drift_.least_move : 0));
    }
  }
}

void MarginSorter::write_pinned_terms(Block& block) const {
  clear_row_terms(block);
  const RowTerms out = block.terms();
  each_margin(
      block, [](std::size_t) { return true; },
      [&](std::size_t i, const Margin& margin, bool may_run_off) {
        if (may_run_off) return;
        const int high = std::max(margin.rising, margin.falling);
        const int low = std::min(margin.rising, margin.falling);
        out.information(high, high)[i] += 1;
        if (low < 0) return;
        out.information(low, low)[i] += 1;
        out.information(high, low)[i] -= 1;
      });
}

void MarginSorter::collect_open(Block& block, Found& found) const {
  const PerPredictor<double> probed{block.terms().score(0), kBlockStride};
  evaluate(block, probe_, probed);
  SparseVector row;
  SparseVector moves;
  const auto is_moved = [&](std::size_t i) {
    bool moved = false;
    for (std::size_t k = 0; k < probe_.size(); ++k) moved |= std::abs(probed[k][i]) > kNoMove;
    return moved;
  };
  each_margin(block, is_moved, [&](std::size_t i, const Margin& margin, bool may_run_off) {
    if (!may_run_off || std::abs(value_of(margin, probed, i)) <= kNoMove) return;
    row.clear();
    if (margin.rising >= 0) block.append_row(margin.rising, i, 1, row);
    if (margin.falling >= 0) block.append_row(margin.falling, i, -1, row);
    moves.clear();
    for (const auto [column, value] : row) {
      for (const Entry& in : directions_of_column_[column])
        moves.push_back({in.index, value * in.value});
    }
    consolidate(moves);
    std::erase_if(moves, [](const Entry& move) { return std::abs(move.value) <= kNoMove; });
    double size = 0;
    for (const Entry& move : moves) size = std::max(size, std::abs(move.value));
    for (Entry& move : moves) move.value /= size;
    if (size > 0) add(found, moves, size);
  });
}

void MarginSorter::add(Found& found, const SparseVector& moves, double size) {
  double& least = found.try_emplace(moves, size).first->second;
  least = std::min(least, size);
}

}  // namespace linkfit
