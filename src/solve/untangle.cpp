#include "solve/untangle.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace linkfit {
namespace {

int sign_bit(const Entry& move) { return move.value > 0 ? 1 : 2; }

std::vector<std::vector<std::size_t>> margins_by_direction(std::size_t directions,
                                                           const OpenMargins& margins) {
  std::vector<std::vector<std::size_t>> lists(directions);
  for (std::size_t i = 0; i < margins.size(); ++i) {
    for (const Entry& move : margins[i].first) lists[move.index].push_back(i);
  }
  return lists;
}

}  // namespace

void take_along_free_levels(const Shape& shape, const Basis& basis,
                            std::vector<SparseVector>& directions) {
  std::vector<std::vector<int>> free(shape.groups.size());
  std::vector<std::ptrdiff_t> widths(shape.groups.size());
  for (const int column : basis.columns) ++widths[shape.group_of_column[column]];
  for (const SparseVector& direction : directions) {
    if (direction.size() == 1 && shape.is_indicator(direction[0].index))
      free[shape.group_of_column[direction[0].index]].push_back(direction[0].index);
  }
  for (SparseVector& direction : directions) {
    SparseVector more;
    for (auto first = direction.begin(); first != direction.end();) {
      const int group = shape.group_of_column[first->index];
      const auto end = std::find_if(first, direction.end(), [&](const Entry& entry) {
        return shape.group_of_column[entry.index] != group;
      });
      const auto alike = [&](const Entry& entry) {
        return std::abs(entry.value - first->value) < 1e-9;
      };
      if (end - first > 1 && end - first + std::ssize(free[group]) == widths[group] &&
          std::all_of(first, end, alike)) {
        for (const int column : free[group]) more.push_back({column, first->value});
      }
      first = end;
    }
    direction.append_range(more);
    consolidate(direction);
  }
}

void pin_opposed(std::size_t directions, OpenMargins& margins) {
  constexpr int kBoth = 3;
  const auto margins_of = margins_by_direction(directions, margins);
  std::vector<int> signs(directions);
  const auto may_raise = [&](const Entry& move) {
    return (signs[move.index] & (kBoth - sign_bit(move))) == 0;
  };
  std::vector<std::size_t> waiting(margins.size());
  std::ranges::iota(waiting, 0);
  for (std::size_t next = 0; next < waiting.size(); ++next) {
    const SparseVector& moves = margins[waiting[next]].first;
    const auto raising = std::ranges::count_if(moves, may_raise);
    if (raising > 1) continue;
    for (const Entry& move : moves) {
      const bool forced = raising == 0 || may_raise(move);
      if (!forced || (signs[move.index] & sign_bit(move)) != 0) continue;
      signs[move.index] |= sign_bit(move);
      waiting.append_range(margins_of[move.index]);
    }
  }
  for (auto& [moves, size] : margins)
    std::erase_if(moves, [&](const Entry& move) { return signs[move.index] == kBoth; });
  std::erase_if(margins, [](const auto& margin) { return margin.first.empty(); });
  for (int index = 0; index < std::ssize(signs); ++index) {
    if (signs[index] != kBoth) continue;
    for (const double way : {1.0, -1.0}) margins.push_back({{{index, way}}, 1});
  }
}

OpenMargins take_outrun(const Shape& shape, const std::vector<SparseVector>& directions,
                        OpenMargins& margins) {
  if (!shape.absorbs()) return {};
  const auto margins_of = margins_by_direction(directions.size(), margins);
  std::vector<std::array<int, 2>> counts(directions.size());  // of those that rise, and that fall
  for (const auto& [moves, size] : margins) {
    for (const Entry& move : moves) ++counts[move.index][sign_bit(move) - 1];
  }
  std::vector<bool> hidden;
  std::vector<int> waiting;
  for (const SparseVector& direction : directions) {
    waiting.push_back(static_cast<int>(hidden.size()));
    hidden.push_back(std::ranges::all_of(
        direction, [&](const Entry& entry) { return shape.is_hidden(entry.index); }));
  }
  OpenMargins outrun;
  for (std::size_t next = 0; next < waiting.size(); ++next) {
    const int runner = waiting[next];
    const auto [rising, falling] = counts[runner];
    if (!hidden[runner] || (rising > 0) == (falling > 0)) continue;
    for (const std::size_t i : margins_of[runner]) {
      SparseVector moves = std::exchange(margins[i].first, {});
      if (moves.empty()) continue;
      for (const Entry& move : moves) {
        if (--counts[move.index][sign_bit(move) - 1] == 0) waiting.push_back(move.index);
      }
      std::iter_swap(moves.begin(), std::ranges::find(moves, runner, &Entry::index));
      outrun.emplace_back(std::move(moves), margins[i].second);
    }
    margins.push_back({{{runner, rising > 0 ? 1.0 : -1.0}}, 1});
  }
  std::erase_if(margins, [](const auto& margin) { return margin.first.empty(); });
  std::ranges::reverse(outrun);
  return outrun;
}

void drop_implied(std::size_t directions, OpenMargins& margins) {
  std::vector<int> signs(directions);
  for (const auto& [moves, size] : margins) {
    if (moves.size() == 1) signs[moves[0].index] |= sign_bit(moves[0]);
  }
  std::erase_if(margins, [&](const auto& margin) {
    const auto& [moves, size] = margin;
    return moves.size() > 1 && size >= 1 && std::ranges::all_of(moves, [&](const Entry& move) {
             return signs[move.index] == sign_bit(move);
           });
  });
}

}  // namespace linkfit
