#include "path/columns.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/buffer.h"
#include "base/rounding.h"
#include "pass/walk.h"

namespace linkfit::net {
namespace {

/// Part `task` of `tasks` nearly equal ones.
std::pair<std::size_t, std::size_t> share_of(std::size_t size, std::size_t task,
                                             std::size_t tasks) {
  return {size * task / tasks, size * (task + 1) / tasks};
}

}  // namespace

const Column* plain_column(const ColumnGroup& group, const Frame& frame) {
  const bool plain = group.factors.empty() && group.numbers.size() == 1 && group.numbers[0] >= 0;
  return plain ? &frame.numbers[group.numbers[0]] : nullptr;
}

Columns::Columns(const Data& data)
    : data_(data),
      rows_(static_cast<std::size_t>(data.rows)),
      columns_(data.shape.size()),
      entries_(data.shape.size()) {
  const auto padded = static_cast<Index>(round_up(rows_, kRowMultiple));
  for (Vector* own : {&y, &weights, &offsets}) own->setZero(padded);
  const Plan plan(data.shape, std::make_shared<Basis>(), false);
  Block block(plan, data.value_of_level);
  data.frames.scan([&](std::span<const Frame> frames) {
    plan_groups(frames[0], frames.size() == 1 && frames[0].rows == rows_);
    read(frames, block);
  });
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    if (entries_[j].rows.empty()) continue;
    columns_[j] = {
        {entries_[j].values.data(), 0, 1}, entries_[j].rows.data(), entries_[j].rows.size()};
  }
  // The intercept is (0 - centre) * scale, and so needs no entries.
  if (data.shape.predictors[0].layout->intercept) columns_[0].z.centre = -1;
}

void Columns::plan_groups(const Frame& first, bool viewable) {
  const PredictorLayout& layout = *data_.shape.predictors[0].layout;
  for (const ColumnGroup& group : layout.groups) {
    const int j = group.column_of_cell[0];
    const Column* plain = plain_column(group, first);
    const bool sparse = plain != nullptr && plain->entry_rows != nullptr;
    if (!group.factors.empty()) {
      levelled_.push_back(&group);
    } else if (j < 0 || (j == 0 && layout.intercept)) {
      continue;
    } else if (viewable && plain != nullptr && plain->storage == Storage::float64 &&
               plain->stride == 1) {
      columns_[j] = {{static_cast<const double*>(plain->values), 0, 1},
                     plain->entry_rows,
                     sparse ? plain->entries : rows_,
                     sparse};
    } else {
      (sparse ? sparse_ : dense_).push_back(&group);
    }
  }
  copies_ = allocate<double>(dense_.size() * rows_);
  for (std::size_t g = 0; g < dense_.size(); ++g)
    columns_[dense_[g]->column_of_cell[0]] = {
        {copies_.get() + (g * rows_), 0, 1}, {}, rows_, false};
}

void Columns::read(std::span<const Frame> frames, Block& block) {
  std::size_t done = 0;
  for (const Frame& frame : frames) {
    read_sparse(frame, done);
    const Walk walk({&frame, 1}, {}, kInfinity);
    for (std::size_t task = 0; task < walk.tasks(); ++task) {
      walk.visit(task, [&](const Frame& own, Rows rows) {
        data_.workers.checkpoint();
        block.move_to(own, rows);
        read_block(block, done);
        done += rows.count;
      });
    }
  }
}

void Columns::read_block(Block& block, std::size_t done) {
  const std::size_t count = block.rows();
  double* const buffer = block.eta()[0];
  block.load_response();
  block.set_to_offsets(0, buffer);
  std::copy_n(buffer, count, offsets.data() + done);
  std::copy_n(block.responses().y, count, y.data() + done);
  for (std::size_t i = 0; i < count; ++i)
    weights.data()[done + i] = block.weight(i) * block.freq(i);
  for (std::size_t g = 0; g < dense_.size(); ++g)
    std::copy_n(block.product(dense_[g]->numbers, buffer), count,
                copies_.get() + (g * rows_) + done);
  std::vector<std::int32_t> cells(block.padded());
  for (const ColumnGroup* group : levelled_) {
    block.read_cells(group->factors, cells.data());
    const double* x = block.product(group->numbers, buffer);
    for (std::size_t i = 0; i < count; ++i) {
      const int j = group->column_of_cell[cells[i]];
      if (j < 0 || x[i] == 0) continue;
      entries_[j].rows.push_back(static_cast<std::int32_t>(done + i));
      entries_[j].values.push_back(x[i]);
    }
  }
}

void Columns::read_sparse(const Frame& frame, std::size_t done) {
  if (sparse_.empty()) return;
  std::vector<std::int32_t> place(frame.rows);
  for (std::size_t row = 0; row < frame.rows; ++row)
    place[row] =
        frame.keep.empty() || frame.keep[row] != 0 ? static_cast<std::int32_t>(done++) : -1;
  for (const ColumnGroup* group : sparse_) {
    const Column& column = *plain_column(*group, frame);
    Entries& own = entries_[group->column_of_cell[0]];
    const bool listed = column.entry_rows != nullptr;  // another batch may be dense
    with_values(column, [&](const auto* values) {
      for (std::size_t k = 0; k < (listed ? column.entries : frame.rows); ++k) {
        const std::int32_t row = place[listed ? column.entry_rows[k] : k];
        if (row < 0) continue;
        own.rows.push_back(row);
        own.values.push_back(static_cast<double>(values[k * column.stride]));
      }
    });
  }
}

Moments Columns::moments() const {
  Moments moments{Vector(columns_.size()), Vector(columns_.size())};
  std::vector<int> all(columns_.size());
  std::ranges::iota(all, 0);
  const std::size_t tasks = tasks_for(all);
  data_.workers.for_each(tasks, [&](std::size_t task) {
    const auto [from, to] = share_of(all.size(), task, tasks);
    for (const int j : Set(all).subspan(from, to - from)) {
      const Own& own = columns_[j];
      const double pivot = own.sparse ? 0 : own.z.values[0];
      const PowerSums sums = own.sparse
                                 ? powers(j, weights.data(), data_.weight)
                                 : loops().powers({own.z.values, pivot, 1}, weights.data(), rows_);
      moments.mean[j] = pivot + (sums.first / data_.weight);
      moments.deviation[j] =
          deviation_from_powers(sums.first / data_.weight, sums.second / data_.weight);
    }
  });
  return moments;
}

void Columns::use(const Scaling& scaling) {
  bring_together({});
  for (int j = data_.shape.predictors[0].layout->intercept ? 1 : 0; j < std::ssize(columns_); ++j)
    columns_[j].z = {columns_[j].z.values, scaling.centre[j], scaling.scale[j]};
}

void Columns::bring_together(Set columns) {
  constexpr std::size_t kShort = 256;
  for (const auto& [j, own] : displaced_) columns_[j] = own;
  displaced_.clear();
  together_.rows.clear();
  together_.values.clear();
  for (const int j : columns) {
    const Own& own = columns_[j];
    if (!own.sparse || own.entries > kShort) continue;
    displaced_.emplace_back(j, own);
    together_.rows.append_range(std::span(own.rows, own.entries));
    together_.values.append_range(std::span(own.z.values, own.entries));
  }
  for (std::size_t first = 0; const auto& [j, own] : displaced_) {
    columns_[j].rows = together_.rows.data() + first;
    columns_[j].z.values = together_.values.data() + first;
    first += own.entries;
  }
}

double Columns::dot(int column, const double* r, double total) const {
  const Own& own = columns_[column];
  return own.sparse ? own.z.scale * (own.sparse_dot(r) - (own.z.centre * total))
                    : loops().dot(own.z, r, rows_);
}

PowerSums Columns::powers(int column, const double* w, double total) const {
  const Own& own = columns_[column];
  if (!own.sparse) return loops().powers(own.z, w, rows_);
  PowerSums sums{0, 0};
  for (std::size_t k = 0; k < own.entries; ++k) {
    const double z = (own.z.values[k] - own.z.centre) * own.z.scale;
    const double weight = w[own.rows[k]];
    sums = {sums.first + (weight * z), sums.second + (weight * z * z)};
    total -= weight;
  }
  const double z = -own.z.centre * own.z.scale;
  const double rest = own.entries < rows_ ? std::max(total, 0.0) : 0;
  return {sums.first + (rest * z), sums.second + (rest * z * z)};
}

double Columns::entries(Set columns) const {
  std::size_t sum = 0;
  for (const int j : columns) sum += columns_[j].entries;
  return static_cast<double>(sum);
}

/// The count depends on the work alone, so that sums are the same on any number of threads.
std::size_t Columns::tasks_for(Set columns) const {
  constexpr double kLeastWork = 40'000;
  constexpr double kMostTasks = 16;
  const double tasks = entries(columns) / std::max(kLeastWork, 4 * data_.rows);
  return tasks < 2 ? 1 : 2 * static_cast<std::size_t>(std::min(tasks, kMostTasks) / 2);
}

void Columns::combine(Set columns, const Vector& v, Vector& sum) {
  const std::size_t tasks = tasks_for(columns);
  partial_.resize(std::max(partial_.size(), tasks));
  data_.workers.for_each(tasks, [&](std::size_t task) {
    Vector& part = (task == 0 ? sum : partial_[task]).setZero(y.size());
    const auto [from, to] = share_of(columns.size(), task, tasks);
    double constant = 0;
    for (const int j : columns.subspan(from, to - from)) {
      const Own& own = columns_[j];
      if (v[j] == 0) continue;
      if (!own.sparse) {
        loops().add(own.z, v[j], nullptr, rows_, part.data());
        continue;
      }
      const double times = v[j] * own.z.scale;
      for (std::size_t k = 0; k < own.entries; ++k) part[own.rows[k]] += times * own.z.values[k];
      constant -= times * own.z.centre;
    }
    if (constant != 0) part.head(static_cast<Index>(rows_)).array() += constant;
  });
  for (std::size_t task = 1; task < tasks; ++task) sum += partial_[task];
}

void Columns::project(Set columns, const Vector& r, Vector& out) const {
  const double total = r.sum();
  const std::size_t tasks = tasks_for(columns);
  data_.workers.for_each(tasks, [&](std::size_t task) {
    const auto [from, to] = share_of(columns.size(), task, tasks);
    for (const int j : columns.subspan(from, to - from)) out[j] = dot(j, r.data(), total);
  });
}

void Columns::project(Set columns, Abreast r, std::size_t count, Abreast out) const {
  constexpr std::size_t kLeastAbreast = 3;
  std::vector<double> totals(count);
  for (std::size_t k = 0; k < count; ++k) totals[k] = kernels().sum(r[k], y.size());
  const std::size_t tasks = tasks_for(columns);
  data_.workers.for_each(tasks, [&](std::size_t task) {
    const auto [from, to] = share_of(columns.size(), task, tasks);
    std::vector<DenseColumn> dense;
    std::vector<std::size_t> places;
    for (std::size_t i = from; i < to; ++i) {
      if (!columns_[columns[i]].sparse && count >= kLeastAbreast) {
        dense.push_back(columns_[columns[i]].z);
        places.push_back(i);
        continue;
      }
      for (std::size_t k = 0; k < count; ++k) out[k][i] = dot(columns[i], r[k], totals[k]);
    }
    std::vector<double> sums(kAbreast * dense.size());
    loops().project(dense, r, rows_, sums.data(), {});
    for (std::size_t j = 0; j < places.size(); ++j) {
      for (std::size_t k = 0; k < count; ++k) out[k][places[j]] = sums[(kAbreast * j) + k];
    }
  });
}

}  // namespace linkfit::net
