#include "path/sweeps.h"

#include <algorithm>
#include <cmath>

#include "base/buffer.h"
#include "pass/row_terms.h"
#include "pass/walk.h"
#include "path/loops.h"

namespace linkfit::net {
namespace {

/// A thread's block, with room for `kAbreast` further columns.
struct Desk {
  Desk(const Plan& plan, std::span<const double> value_of_level)
      : block(plan, value_of_level), memory(allocate<double>(kAbreast * kBlockStride)) {}
  [[nodiscard]] Abreast room() const { return {memory.get(), kBlockStride}; }

  Block block;
  std::shared_ptr<double> memory;
};

/// Calls `add(desk, sums)` for each loaded block, with `size` sums for each task that start at 0.
/// `merge` gets them in the order of the rows.
void sweep_blocks(const Data& data, const Plan& plan, std::size_t size,
                  const std::function<void(Desk&, double*)>& add,
                  const std::function<void(const double*)>& merge) {
  constexpr double kTaskCycles = 4e5;
  constexpr double kCyclesPerSum = 25;
  const double task_rows = (kTaskCycles + (kCyclesPerSum * static_cast<double>(size))) /
                           PassCost(data.shape, *plan.basis).score;
  std::vector<std::unique_ptr<Desk>> desks(data.workers.threads());
  std::vector<std::vector<double>> slots(data.workers.slots());
  data.frames.scan([&](std::span<const Frame> frames) {
    const Walk walk(frames, {}, task_rows);
    const auto work = [&](Workers::Task task) {
      std::unique_ptr<Desk>& desk = desks[task.thread];
      if (!desk) desk = std::make_unique<Desk>(plan, data.value_of_level);
      slots[task.slot].assign(size, 0);
      walk.visit(task.index, [&](const Frame& frame, Rows rows) {
        desk->block.move_to(frame, rows);
        desk->block.load_columns();
        desk->block.load_response();
        add(*desk, slots[task.slot].data());
      });
    };
    data.workers.in_order(walk.tasks(), work,
                          [&](Workers::Task task) { merge(slots[task.slot].data()); });
  });
}

/// Where each sparse group's cells start if they follow one another, and where the last ends.
std::vector<std::size_t> cell_starts(const Plan::Part& part) {
  std::vector<std::size_t> starts{0};
  for (const Plan::Sparse& group : part.sparse)
    starts.push_back(starts.back() + group.position_of_cell.size());
  return starts;
}

void scatter_to(const Block& block, const std::vector<std::size_t>& starts, const double* r,
                double* tables) {
  thread_local std::vector<SparseTarget> targets;
  targets.clear();
  for (const SparseColumns& group : block.part(0).sparse)
    targets.push_back({group, tables + starts[targets.size()]});
  scatter(targets, r, block.padded());
}

/// Chan's rule: `own` holds the mean and the sum of squares about it, of rows of that `weight`.
void pool_moments(double* own, double weight, double other_weight, double mean, double squares) {
  const double share = other_weight / (weight + other_weight);
  const double gap = mean - own[0];
  own[0] += share * gap;
  own[1] += squares + (weight * share * gap * gap);
}

}  // namespace

Moments moments_of_rows(const Data& data) {
  const int columns = data.shape.size();
  auto basis = std::make_shared<Basis>(Basis{Vector::Zero(columns), Vector::Ones(columns)});
  basis->use(data.shape, std::vector<bool>(columns, true));
  const Plan plan(data.shape, basis, false);
  const Plan::Part& part = plan.parts[0];
  const std::vector<std::size_t> starts = cell_starts(part);

  // The weight, two sums for each dense column, then the cells' sums of x and of its square.
  const std::size_t firsts = 1 + (2 * part.dense.size());
  const std::size_t seconds = firsts + starts.back();
  std::vector<double> total(seconds + starts.back());
  const auto add = [&](Desk& desk, double* sums) {
    const Block& block = desk.block;
    double* const w = desk.room()[0];
    for (std::size_t i = 0; i < block.padded(); ++i) w[i] = block.weight(i) * block.freq(i);
    const double weight = kernels().sum(w, block.padded());
    for (std::size_t j = 0; j < part.dense.size(); ++j) {
      const double* x = block.part(0).dense[j].values;
      const auto [first, second] = loops().powers({x, x[0], 1}, w, block.padded());
      pool_moments(sums + 1 + (2 * j), sums[0], weight, x[0] + (first / weight),
                   std::max(second - (first / weight * first), 0.0));
    }
    sums[0] += weight;
    scatter_to(block, starts, w, sums + firsts);
    for (std::size_t g = 0; g < part.sparse.size(); ++g) {
      const auto [cells, x] = block.part(0).sparse[g];
      for (std::size_t i = 0; x != nullptr && i < block.rows(); ++i)
        sums[seconds + starts[g] + cells[i]] += w[i] * x[i] * x[i];
    }
  };
  sweep_blocks(data, plan, total.size(), add, [&](const double* sums) {
    if (sums[0] == 0) return;
    for (std::size_t at = 1; at < firsts; at += 2)
      pool_moments(&total[at], total[0], sums[0], sums[at], sums[at + 1]);
    total[0] += sums[0];
    for (std::size_t at = firsts; at < total.size(); ++at) total[at] += sums[at];
  });

  Moments moments{Vector::Zero(columns), Vector::Zero(columns)};
  for (std::size_t j = 0; j < part.dense.size(); ++j) {
    moments.mean[part.dense[j].column] = total[1 + (2 * j)];
    moments.deviation[part.dense[j].column] = std::sqrt(total[2 + (2 * j)] / total[0]);
  }
  for (std::size_t g = 0; g < part.sparse.size(); ++g) {
    const ColumnGroup& group = *data.shape.groups[part.sparse[g].group].columns;
    for (std::size_t cell = 0; cell < group.column_of_cell.size(); ++cell) {
      const int column = group.column_of_cell[cell];
      if (column < 0) continue;
      const double mean = total[firsts + starts[g] + cell] / total[0];
      moments.mean[column] = mean;
      moments.deviation[column] = deviation_from_powers(
          mean, group.numbers.empty() ? mean : total[seconds + starts[g] + cell] / total[0]);
    }
  }
  return moments;
}

void write_steering_terms(const Family& family, Block& block) {
  write_row_terms(family, {}, block);
  if (family.traits().reports_observed) return;
  double* const w = block.terms().information(0, 0);
  std::transform(w, w + block.padded(), w, [](double own) { return steering_weight(own); });
}

std::vector<Sums> evaluate_abreast(const Data& data, const Plan& plan,
                                   std::span<const Vector> points, Ask ask) {
  const Plan::Part& part = plan.parts[0];
  const std::vector<std::size_t> starts = cell_starts(part);
  std::vector<std::vector<Combination>> arranged(points.size());
  std::vector<double> weights(kAbreast * part.dense.size());
  for (std::size_t k = 0; k < points.size(); ++k) {
    plan.arrange_solver(points[k], arranged[k]);
    for (std::size_t j = 0; j < part.dense.size(); ++j)
      weights[(kAbreast * j) + k] = arranged[k][0].weights[j];
  }

  // The values, the weights, the dense columns' scores, then each point's scores of the cells.
  const std::size_t dense = 2 * kAbreast;
  const std::size_t cells = dense + weights.size();
  std::vector<double> total(cells + (points.size() * starts.back()));
  const auto add = [&](Desk& desk, double* sums) {
    Block& block = desk.block;
    const std::size_t rows = block.padded();
    const Abreast room = desk.room();
    double* const eta = block.eta()[0];
    const RowTerms terms = block.terms();
    block.set_to_offsets(0, eta);
    for (std::size_t k = 0; k < kAbreast; ++k) std::copy_n(eta, rows, room[k]);
    loops().combine(block.part(0).dense, weights.data(), rows, room);
    for (std::size_t k = 0; k < points.size(); ++k) {
      std::copy_n(room[k], rows, eta);
      block.add_tables(0, arranged[k][0], eta);
      write_steering_terms(data.family, block);
      sums[k] += kernels().sum(terms.value, rows);
      sums[kAbreast + k] += kernels().sum(terms.information(0, 0), rows);
      if (ask == Ask::value) continue;
      std::copy_n(terms.score(0), rows, room[k]);
      scatter_to(block, starts, room[k], sums + cells + (k * starts.back()));
    }
    if (ask != Ask::value)
      loops().project(block.part(0).dense, room, rows, sums + dense, block.upcoming());
  };
  sweep_blocks(data, plan, total.size(), add, [&](const double* sums) {
    std::transform(total.begin(), total.end(), sums, total.begin(), std::plus());
  });

  std::vector<Sums> all(points.size());
  for (std::size_t k = 0; k < all.size(); ++k) {
    all[k].value = total[k];
    all[k].weight.setConstant(1, total[kAbreast + k]);
    Vector& score = all[k].score.setZero(plan.basis->size());
    for (std::size_t j = 0; j < part.dense.size(); ++j)
      score[part.dense[j].position] = total[dense + (kAbreast * j) + k];
    std::size_t at = cells + (k * starts.back());
    for (const Plan::Sparse& group : part.sparse) {
      for (const int position : group.position_of_cell) {
        if (position >= 0) score[position] = total[at];
        ++at;
      }
    }
  }
  return all;
}

}  // namespace linkfit::net
