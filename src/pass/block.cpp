#include "pass/block.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/buffer.h"
#include "base/rounding.h"

namespace linkfit {

Block::Block(const Plan& plan, std::span<const double> value_of_level)
    : plan_(plan), kernels_(kernels()), value_of_level_(value_of_level), parts_(plan.parts.size()) {
  const std::size_t predictors = parts_.size();
  std::size_t loaded = 0;
  for (const Plan::Part& part : plan.parts) loaded += part.dense.size() + (2 * part.sparse.size());

  const auto lay_out = [&](auto take) {
    eta_ = take(predictors);
    drift_ = take(predictors);
    terms_ = take(1 + predictors + (predictors * (predictors + 1) / 2));
    scratch_ = take(kStripColumns + 1);
    ones_ = take(1);
    response_buffers_ = take(4);
    codes_ = reinterpret_cast<std::int32_t*>(take(1));
    indicator_cells_ = reinterpret_cast<std::int32_t*>(take(1));
    for (std::size_t k = 0; k < predictors; ++k) {
      parts_[k].panel = take(round_up(plan.parts[k].dense_used, 2));
    }
    column_buffers_ = take(loaded);
  };
  std::size_t size = 0;
  lay_out([&](std::size_t columns) -> double* {
    size += columns * kBlockStride;
    return nullptr;
  });
  memory_ = allocate<double>(size);
  double* next = memory_.get();
  lay_out(
      [&](std::size_t columns) { return std::exchange(next, next + (columns * kBlockStride)); });

  std::fill_n(ones_, kBlockStride, 1.0);
  upcoming_.reserve(loaded + 4);
  for (std::size_t k = 0; k < predictors; ++k) {
    parts_[k].dense.resize(plan.parts[k].dense.size());
    parts_[k].sparse.resize(plan.parts[k].sparse.size());
  }
}

void Block::move_to(const Frame& frame, Rows rows) {
  // A streamed frame may take the place of the one before it.
  if (frame_ != &frame || frame_start_ != frame.first_row) {
    first_codes_.clear();
    for (const FactorColumn& factor : frame.factors) {
      const std::vector<std::int32_t>& map = factor.level_of_code;
      const int first = !map.empty() && map[0] < 0 ? 1 : 0;  // R counts from 1
      first_codes_.push_back(
          std::ranges::equal(map, std::views::iota(-first, static_cast<int>(map.size()) - first))
              ? first
              : -1);
    }
  }
  frame_ = &frame;
  frame_start_ = frame.first_row;
  rows_ = rows;
  padded_ = round_up(rows.count, kRowMultiple);
  indicator_group_ = -1;
  upcoming_.clear();
}

template <class T>
void Block::pad(T* values) const {
  std::fill(values + rows_.count, values + padded_, values[0]);
}

void Block::read_levels(int factor, std::int32_t* levels) const {
  const FactorColumn& column = frame_->factors[factor];
  if (const int first = first_codes_[factor]; first >= 0)
    return count_levels(column.codes, first, rows_, levels);
  look_up_levels(column.codes, column.level_of_code.data(), rows_, levels);
}

const double* Block::number(int index, double* buffer) {
  if (index < 0) {
    const Scores& scores = plan_.shape.layout->scores[-1 - index];
    read_levels(scores.factor, codes_);
    for (std::size_t i = 0; i < rows_.count; ++i) buffer[i] = scores.of_level[codes_[i]];
    pad(buffer);
    return buffer;
  }
  constexpr int kAhead = 2;  // columns are mostly read in their order
  if (rows_.picks != nullptr && index + kAhead < std::ssize(frame_->numbers)) {
    prefetch(frame_->numbers[index + kAhead], rows_);
  }
  const double* values = read_numbers(frame_->numbers[index], rows_, buffer);
  if (values != buffer) {
    if (padded_ == rows_.count) {
      if (rows_.first + (2 * padded_) <= frame_->rows) upcoming_.push_back(values + padded_);
      return values;
    }
    std::copy_n(values, rows_.count, buffer);
  }
  pad(buffer);
  return buffer;
}

const double* Block::product(const std::vector<int>& numbers, double* buffer) {
  if (numbers.empty()) return ones_;
  const double* values = number(numbers[0], buffer);
  for (const int index : std::span(numbers).subspan(1)) {
    const double* factor = number(index, scratch_);
    for (std::size_t i = 0; i < padded_; ++i) buffer[i] = values[i] * factor[i];
    values = buffer;
  }
  return values;
}

void Block::read_cells(const std::vector<int>& factors, std::int32_t* cells) {
  const std::size_t count = rows_.count;
  std::int32_t step = 1;
  for (const int index : factors) {
    std::int32_t* levels = index == factors[0] ? cells : codes_;
    read_levels(index, levels);
    if (levels != cells) {
      for (std::size_t i = 0; i < count; ++i) cells[i] += step * levels[i];
    }
    step *= static_cast<std::int32_t>(plan_.shape.layout->levels[index].size());
  }
  pad(cells);
}

const double* Block::read_indicator(const Plan::Dense& column, double* buffer) {
  const ColumnGroup& group = *plan_.shape.groups[column.group].columns;
  if (indicator_group_ != column.group) read_cells(group.factors, indicator_cells_);
  indicator_group_ = column.group;
  const double* values = product(group.numbers, buffer);
  const std::int32_t* cells = indicator_cells_;
  const std::int32_t cell = column.cell;
  for (std::size_t i = 0; i < padded_; ++i) buffer[i] = values[i] * (cells[i] == cell ? 1.0 : 0.0);
  return buffer;
}

void Block::load_columns() {
  double* buffer = column_buffers_;
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    const Plan::Part& planned = plan_.parts[k];
    double* const dense_buffers = buffer;
    for (std::size_t j = 0; j < planned.dense.size(); ++j, buffer += kBlockStride) {
      const Plan::Dense& column = planned.dense[j];
      const double* values = buffer;
      if (column.group >= 0) {
        const ColumnGroup& group = *plan_.shape.groups[column.group].columns;
        values =
            group.factors.empty() ? product(group.numbers, buffer) : read_indicator(column, buffer);
      }
      parts_[k].dense[j] = {values, column.centre, column.scale};
    }
    for (std::size_t g = 0; g < planned.sparse.size(); ++g, buffer += 2 * kBlockStride) {
      const ColumnGroup& group = *plan_.shape.groups[planned.sparse[g].group].columns;
      auto* cells = reinterpret_cast<std::int32_t*>(buffer + kBlockStride);
      read_cells(group.factors, cells);
      parts_[k].sparse[g] = {cells, nullptr};
      if (group.numbers.empty()) continue;
      const double* values = product(group.numbers, buffer);
      const double scale = planned.sparse[g].scale;
      for (std::size_t i = 0; i < padded_; ++i) buffer[i] = values[i] * scale;
      parts_[k].sparse[g].values = buffer;
    }
    for (const auto& [j, blend] : planned.blends) {
      double* values = dense_buffers + (j * kBlockStride);
      std::fill_n(values, padded_, 0.0);
      add(k, blend, values);
    }
  }
}

void Block::load_response() {
  using Form = ResponseLayout::Form;
  const ResponseLayout& layout = plan_.shape.layout->response;
  double* const y = response_buffers_;
  double* const second = y + kBlockStride;
  double* const weight = second + kBlockStride;
  double* const freq = weight + kBlockStride;
  const auto optional = [&](int index, double* buffer) {
    return index < 0 ? nullptr : number(index, buffer);
  };
  responses_ = {padded_, layout.form == Form::factor ? y : number(layout.first, y),
                optional(layout.second, second), optional(layout.weights, weight),
                optional(layout.freq, freq)};
  if (layout.form == Form::factor) {
    read_levels(layout.first, codes_);
    for (std::size_t i = 0; i < rows_.count; ++i) y[i] = value_of_level_[codes_[i]];
    pad(y);
  } else if (layout.form == Form::pair) {
    const double* prior = responses_.weight != nullptr ? responses_.weight : ones_;
    for (std::size_t i = 0; i < padded_; ++i) {
      second[i] = responses_.y[i] + responses_.second[i];
      y[i] = responses_.y[i] / second[i];
      weight[i] = prior[i] * second[i];
    }
    responses_ = {padded_, y, second, weight, responses_.freq};
  }
  if (padded_ > rows_.count) {
    if (responses_.freq == nullptr) std::fill_n(freq, rows_.count, 1.0);
    std::fill(freq + rows_.count, freq + padded_, 0.0);
    responses_.freq = freq;
  }
}

Responses Block::responses(std::size_t first) const {
  const auto from = [&](const double* values) {
    return values != nullptr ? values + first : nullptr;
  };
  return {std::min(kFamilyRows, padded_ - first), from(responses_.y), from(responses_.second),
          from(responses_.weight), from(responses_.freq)};
}

RowTerms Block::terms(std::size_t first) const {
  double* const value = terms_ + first;
  return {value, value + kBlockStride, value + ((1 + parts_.size()) * kBlockStride), kBlockStride};
}

void Block::set_to_offsets(std::size_t k, double* sum) {
  std::fill_n(sum, padded_, 0.0);
  for (const int index : plan_.shape.predictors[k].layout->offsets) {
    const DenseColumn offset{number(index, scratch_), 0, 1};
    kernels_.combine({&offset, 1}, ones_, padded_, sum);
  }
}

void Block::add(std::size_t k, const Combination& combination, double* sum) {
  chosen_.clear();
  chosen_.reserve(combination.dense.size());
  for (const int j : combination.dense) chosen_.push_back(parts_[k].dense[j]);
  kernels_.combine(chosen_, combination.weights.data(), padded_, sum);
  add_tables(k, combination, sum);
}

void Block::add_tables(std::size_t k, const Combination& combination, double* sum) {
  sources_.clear();
  for (const Combination::Table& table : combination.tables) {
    sources_.push_back({parts_[k].sparse[table.sparse], table.of_cell.data()});
  }
  gather(sources_, padded_, sum);
}

void Block::move_to_limit(const Family& family) {
  const Basis& basis = *plan_.basis;
  if (basis.limit.empty()) return;
  const std::size_t predictors = parts_.size();
  for (std::size_t k = 0; k < predictors; ++k) {
    std::fill_n(drift()[k], padded_, 0.0);
    add(k, plan_.parts[k].limit, drift()[k]);
  }
  std::vector<double> row(2 * predictors);
  const std::span<double> row_drift(row.data(), predictors);
  const std::span<double> row_eta(row.data() + predictors, predictors);
  const double tie = basis.tie;
  for (std::size_t i = 0; i < padded_; ++i) {
    bool moves = false;
    for (std::size_t k = 0; k < predictors; ++k) moves |= std::abs(drift()[k][i]) > tie;
    if (!moves) continue;
    for (std::size_t k = 0; k < predictors; ++k) {
      row_drift[k] = drift()[k][i];
      row_eta[k] = eta()[k][i];
    }
    family.to_limit(row_drift, tie, row_eta);
    for (std::size_t k = 0; k < predictors; ++k) eta()[k][i] = row_eta[k];
  }
}

void Block::append_row(std::size_t k, std::size_t i, double factor, SparseVector& scaled) const {
  const Plan::Part& planned = plan_.parts[k];
  for (std::size_t j = 0; j < planned.dense.size(); ++j) {
    const auto [values, centre, scale] = parts_[k].dense[j];
    scaled.push_back({planned.dense[j].column, factor * (values[i] - centre) * scale});
  }
  for (std::size_t g = 0; g < planned.sparse.size(); ++g) {
    const auto [cells, values] = parts_[k].sparse[g];
    const int column =
        plan_.shape.groups[planned.sparse[g].group].columns->column_of_cell[cells[i]];
    if (column < 0) continue;
    scaled.push_back({plan_.shape.predictors[k].first + column,
                      values != nullptr ? factor * values[i] : factor});
  }
}

}  // namespace linkfit
