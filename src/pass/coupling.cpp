#include "pass/coupling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <array>
#include <limits>
#include "base/buffer.h"
#include "base/errors.h"

namespace linkfit {

namespace {

/// The absorbed groups, the largest first.
std::vector<int> crossed_groups(const Shape& shape) {
  std::vector<int> groups{shape.diagonal_group};
  for (int group = 1; group <= std::ssize(shape.layout->absorbed); ++group) {
    if (group != shape.diagonal_group) groups.push_back(group);
  }
  return groups;
}

}  // namespace

Crossing::Crossing(const Shape& shape, std::size_t source_rows,
                   const std::function<void(const std::function<void(Block&)>&)>& each_block)
    : first_cells{0} {
  constexpr std::size_t kMostRows = std::numeric_limits<std::uint32_t>::max();
  if (source_rows > kMostRows)
    refuse("Several large factors can be absorbed in at most {} rows. Absorb one.", kMostRows);
  const std::vector<int> groups = crossed_groups(shape);
  for (const int group : groups) {
    first_cells.push_back(first_cells.back() +
                          static_cast<int>(shape.groups[group].columns->column_of_cell.size()));
  }
  const std::size_t count = groups.size();
  const std::shared_ptr<std::int32_t> memory = allocate<std::int32_t>(count * source_rows);
  const auto levels = [&](std::size_t k) { return memory.get() + (k * source_rows); };
  std::fill_n(levels(0), source_rows, -1);  // which stays in the rows that are left out
  each_block([&](Block& block) {
    std::array<std::int32_t, kBlockRows> own;
    for (std::size_t k = 0; k < count; ++k) {
      block.read_cells(shape.groups[groups[k]].columns->factors, own.data());
      for (std::size_t i = 0; i < block.rows(); ++i) levels(k)[block.source_row(i)] = own[i];
    }
  });

  starts.resize(majors() + 1);
  places = allocate<std::uint32_t>(source_rows);
  for (std::size_t row = 0; row < source_rows; ++row) {
    if (levels(0)[row] >= 0) places.get()[row] = starts[levels(0)[row] + 1]++;
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  minor_cells = allocate<std::int32_t>(rows() * (count - 1));
  each_block([&](const Block& block) {
    for (std::size_t i = 0; i < block.rows(); ++i) {
      const std::size_t row = block.source_row(i);
      std::int32_t* own =
          minor_cells.get() + ((places.get()[row] += starts[levels(0)[row]]) * (count - 1));
      for (std::size_t k = 1; k < count; ++k)
        own[k - 1] = levels(k)[row] + first_cells[k] - majors();
    }
  });
}

void Crossing::keep_weights(const Block& block, double* weights) const {
  const double* own = block.terms().information(0, 0);
  for (std::size_t i = 0; i < block.rows(); ++i)
    weights[places.get()[block.source_row(i)]] = own[i];
}

Eigen::ArrayXi leading_cells(const Plan& plan) {
  Eigen::ArrayXi cells(plan.basis->diagonal);
  int cell = 0;
  for (const int group : crossed_groups(plan.shape)) {
    const std::vector<Plan::Sparse>& listed = plan.parts[0].sparse;
    if (const auto own = std::ranges::find(listed, group, &Plan::Sparse::group);
        own != listed.end()) {
      for (int j = 0; j < std::ssize(own->position_of_cell); ++j) {
        if (own->position_of_cell[j] >= 0) cells[own->position_of_cell[j]] = cell + j;
      }
    }
    cell += static_cast<int>(plan.shape.groups[group].columns->column_of_cell.size());
  }
  return cells;
}

void Coupling::sweep(const Sweep& sweep) const {
  constexpr std::size_t kTaskRows = 100'000;
  constexpr std::size_t kMostTasks = 32;
  const std::size_t minors = crossing->minors();
  // A task should outweigh clearing and merging its sums. Few tasks should share out evenly.
  const std::size_t tasks = std::clamp<std::size_t>(
      crossing->rows() / std::max(kTaskRows, 8 * minors) / 2 * 2, 1, kMostTasks);
  const auto boundary = [&](std::size_t task) {
    const auto start = std::ranges::lower_bound(crossing->starts, task * crossing->rows() / tasks);
    return task == tasks ? crossing->majors() : static_cast<int>(start - crossing->starts.begin());
  };
  Eigen::Map<Vector> total(sweep.minor_sums, static_cast<Index>(minors) * sweep.width);
  total.setZero();
  std::vector<std::shared_ptr<double>> slots(workers->slots());
  workers->in_order(
      tasks,
      [&](Workers::Task task) {
        if (!slots[task.slot]) slots[task.slot] = allocate<double>(total.size());
        Sweep own = sweep;
        own.minor_sums = slots[task.slot].get();
        std::fill_n(own.minor_sums, total.size(), 0.0);
        sweep_cells(*this, own, boundary(task.index), boundary(task.index + 1));
      },
      [&](Workers::Task task) { total += Vector::Map(slots[task.slot].get(), total.size()); });
}

Coupling Coupling::absolute() const {
  const auto rows = static_cast<Index>(crossing->rows());
  const std::shared_ptr<double> sizes = allocate<double>(rows);
  Vector::Map(sizes.get(), rows) = Vector::Map(weights.get(), rows).cwiseAbs();
  return {crossing, sizes, cells, workers};
}

Vector Coupling::diagonal() const {
  Vector sums = Vector::Zero(crossing->first_cells.back());
  for (int cell = 0; cell < crossing->majors(); ++cell) {
    for (std::size_t row = crossing->starts[cell]; row < crossing->starts[cell + 1]; ++row) {
      sums[cell] += weights.get()[row];
      for (int k = 1; k < crossing->factors(); ++k)
        sums[crossing->majors() + crossing->minor(row, k)] += weights.get()[row];
    }
  }
  return sums(cells);
}

Vector times(const Coupling& coupling, const Vector& v) {
  const int majors = coupling.crossing->majors();
  Vector values = Vector::Zero(coupling.crossing->first_cells.back());
  values(coupling.cells) = v;
  const Vector scale = Vector::Zero(majors);
  Vector sums(values.size());
  coupling.sweep(
      {1, values.data() + majors, values.data(), scale.data(), sums.data(), sums.data() + majors});
  return sums(coupling.cells);
}

std::shared_ptr<const Coupling> part_of(const Coupling& coupling, const Eigen::ArrayXi& positions) {
  return std::make_shared<Coupling>(
      Coupling{coupling.crossing, coupling.weights, coupling.cells(positions), coupling.workers});
}

}  // namespace linkfit
