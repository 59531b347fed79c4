#include "solve/components.h"

#include <algorithm>
#include <map>

namespace linkfit {
namespace {

/// Adds the directions of factors k < l. A cell without a position stands at the last index, the
/// *ground*, and a set that holds it cannot move.
void add_disconnected(const Coupling& coupling, int k, int l, std::vector<int>& position_of,
                      std::vector<SparseVector>& directions) {
  const Crossing& crossing = *coupling.crossing;
  const auto ground = static_cast<int>(coupling.cells.size());
  const auto each_position = [&](int factor, const auto& use) {
    for (int cell = crossing.first_cells[factor]; cell < crossing.first_cells[factor + 1]; ++cell) {
      if (position_of[cell] != ground) use(position_of[cell]);
    }
  };
  // Every set has a level of l, so the search ends once all of those are with the ground.
  Components sets(ground + 1);
  std::vector<bool> counted(ground + 1);
  int loose = 0;
  each_position(l, [&](int position) {
    counted[position] = true;
    ++loose;
  });
  counted[ground] = true;
  const int* const minor_positions = &position_of[crossing.majors()];
  for (int cell = 0; cell < crossing.majors() && loose > 0; ++cell) {
    for (std::size_t row = crossing.starts[cell]; row < crossing.starts[cell + 1]; ++row) {
      if (coupling.weights.get()[row] == 0) continue;
      const int a = sets.root(k == 0 ? position_of[cell] : minor_positions[crossing.minor(row, k)]);
      const int b = sets.root(minor_positions[crossing.minor(row, l)]);
      if (a == b) continue;
      if (counted[a]) --loose;
      counted[a] = true;
      sets.join(a, b);
    }
  }
  if (loose == 0) return;

  std::map<int, SparseVector> members;
  for (const int factor : {k, l}) {
    each_position(factor, [&](int position) {
      const int root = sets.root(position);
      if (root != ground) members[root].push_back({position, factor == k ? 1.0 : -1.0});
    });
  }
  for (auto& [last, direction] : members) {
    std::ranges::sort(direction, {}, &Entry::index);
    position_of[coupling.cells[last]] = ground;
    directions.push_back(std::move(direction));
  }
}

}  // namespace

std::vector<SparseVector> disconnected_directions(const Coupling& coupling,
                                                  const Eigen::ArrayX<bool>& usable) {
  const Crossing& crossing = *coupling.crossing;
  const auto positions = static_cast<int>(usable.size());
  std::vector<int> position_of(crossing.first_cells.back(), positions);
  for (int position = 0; position < positions; ++position) {
    if (usable[position]) position_of[coupling.cells[position]] = position;
  }
  std::vector<SparseVector> directions;
  for (int l = 1; l < crossing.factors(); ++l) {
    for (int k = 0; k < l; ++k) add_disconnected(coupling, k, l, position_of, directions);
  }
  return directions;
}

}  // namespace linkfit
