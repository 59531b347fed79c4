#include "pass/products.h"

#include <algorithm>
#include <cmath>
#include "base/rounding.h"

namespace linkfit {
namespace {

// The array starts with these, and each predictor has the two after them.
enum Total : std::uint8_t { kValue, kPearson, kNotFinite, kTotals };
enum OwnTotal : std::uint8_t { kWeight, kMagnitude, kOwnTotals };

std::size_t even(std::size_t count) { return count + (count % 2); }

/// The groups of `part` with the tables at `offsets`. The result lasts until the next call.
std::span<const SparseTarget> targets(const Block::Part& part,
                                      const std::vector<std::size_t>& offsets, double* sums) {
  thread_local std::vector<SparseTarget> list;
  list.clear();
  for (std::size_t g = 0; g < offsets.size(); ++g)
    list.push_back({part.sparse[g], sums + offsets[g]});
  return list;
}

}  // namespace

Products::Products(const Plan& plan, Ask ask)
    : plan_(plan),
      kernels_(kernels()),
      with_score_(ask != Ask::value),
      with_information_(ask == Ask::information || ask == Ask::rough_information),
      single_(ask == Ask::rough_information),
      own_(plan.parts.size()) {
  reserve(kTotals);
  for (std::size_t k = 0; k < own_.size(); ++k) {
    own_[k].totals = reserve(kOwnTotals);
    if (!with_score_) continue;
    own_[k].dense_score = reserve(plan.parts[k].dense_used);
    for (std::size_t g = 0; g < plan.parts[k].sparse_used; ++g) {
      own_[k].by_cell.push_back(reserve(!with_information_ || has_values(k, g) ? cells(k, g) : 0));
    }
    for (std::size_t l = 0; with_information_ && l <= k; ++l)
      crosses_.push_back(lay_out_cross(k, l));
  }
  first_extent_ = size_;
  for (std::size_t k = 0; with_information_ && k < own_.size(); ++k) {
    own_[k].dense_extents = reserve(plan.parts[k].dense_used * kernels_.lanes());
    own_[k].sparse_extents = reserve(plan.parts[k].sparse_used);
  }
}

std::size_t Products::reserve(std::size_t count) {
  constexpr std::size_t kLine = 8;
  return std::exchange(size_, size_ + round_up(count, kLine));
}

std::size_t Products::cells(std::size_t k, std::size_t g) const {
  return plan_.parts[k].sparse[g].position_of_cell.size();
}

bool Products::has_values(std::size_t k, std::size_t g) const {
  return !plan_.shape.groups[plan_.parts[k].sparse[g].group].columns->numbers.empty();
}

Panel Products::panel(const Block& block, std::size_t k) const {
  return {block.part(k).panel, even(plan_.parts[k].dense_used), single_};
}

Products::Cross Products::lay_out_cross(std::size_t k, std::size_t l) {
  const auto& parts = plan_.parts;
  Cross cross{k, l, reserve(even(parts[k].dense_used) * even(parts[l].dense_used)), {}, {}};
  const auto add_side = [&](std::size_t sparse_of, std::size_t dense_of) {
    if (parts[sparse_of].sparse_used == 0) return;
    const std::size_t lanes = kernels_.lanes();
    const std::size_t columns = parts[dense_of].dense_used + (k == l ? 2 : 0);
    Side side{sparse_of, dense_of, round_up(columns, lanes), {}};
    for (std::size_t g = 0; g < parts[sparse_of].sparse_used; ++g) {
      side.tables.push_back(reserve(cells(sparse_of, g) * side.width));
    }
    cross.sides.push_back(std::move(side));
  };
  add_side(k, l);
  if (k != l) add_side(l, k);
  for (std::size_t g = 0; g < parts[k].sparse_used; ++g) {
    Pairs pairs{g, {}};
    // Leading groups come first, and what joins two of them is the coupling.
    const bool coupled =
        k == l && plan_.shape.coupled && plan_.shape.groups[parts[k].sparse[g].group].leading;
    for (std::size_t h = 0; !coupled && h < (k == l ? g : parts[l].sparse_used); ++h) {
      pairs.tables.push_back(reserve(cells(k, g) * cells(l, h)));
    }
    cross.pairs.push_back(std::move(pairs));
  }
  return cross;
}

void Products::predict(Block& block, const std::vector<Combination>& coefficients,
                       double* sums) const {
  for (std::size_t k = 0; k < own_.size(); ++k) {
    double* const eta = block.eta()[k];
    const std::span used(block.part(k).dense.data(), plan_.parts[k].dense_used);
    const double* weights = coefficients[k].weights.data();
    block.set_to_offsets(k, eta);
    if (with_information_) {
      kernels_.combine_and_pack(used, weights, block.padded(), eta, panel(block, k),
                                sums + own_[k].dense_extents);
    } else {
      kernels_.combine(used, weights, block.padded(), eta);
    }
    block.add_tables(k, coefficients[k], eta);
  }
}

void Products::add(const Block& block, bool with_pearson, double* sums) const {
  const RowTerms terms = block.terms();
  sums[kValue] += kernels_.sum(terms.value, block.padded());
  if (with_pearson) {
    sums[kPearson] += kernels_.pearson(terms.score(0), terms.information(0, 0), block.padded());
  }
  for (std::size_t k = 0; k < own_.size(); ++k) add_own(block, k, sums);
  for (const Cross& cross : crosses_) add_cross(block, cross, sums);
}

void Products::add_own(const Block& block, std::size_t k, double* sums) const {
  const Own& own = own_[k];
  const Block::Part& part = block.part(k);
  const std::size_t rows = block.padded();
  const double* score = block.terms().score(k);
  const double* w = block.terms().information(k, k);

  const RowTotals totals = kernels_.totals(block.eta()[k], w, rows);
  sums[own.totals + kWeight] += totals.weight;
  sums[own.totals + kMagnitude] += totals.magnitude;
  if (!totals.finite) sums[kNotFinite] += 1;
  if (!with_score_) return;

  kernels_.project({part.dense.data(), plan_.parts[k].dense_used}, score, rows,
                   sums + own.dense_score);
  if (own.by_cell.empty()) return;
  if (!with_information_) {
    scatter(targets(part, own.by_cell, sums), score, rows);
    return;
  }
  for (std::size_t g = 0; g < own.by_cell.size(); ++g) {
    const auto [cells, values] = part.sparse[g];
    double extent = std::max(sums[own.sparse_extents + g], values == nullptr ? 1.0 : 0.0);
    for (std::size_t i = 0; values != nullptr && i < rows; ++i) {
      sums[own.by_cell[g] + cells[i]] += w[i] * values[i] * values[i];
      extent = std::max(extent, std::abs(values[i]));
    }
    sums[own.sparse_extents + g] = extent;
  }
}

void Products::add_cross(const Block& block, const Cross& cross, double* sums) const {
  const std::size_t rows = block.padded();
  const double* w = block.terms().information(cross.k, cross.l);
  const auto upcoming = cross.k == 0 ? block.upcoming() : std::span<const double* const>{};
  if (plan_.parts[cross.k].dense_used > 0 && plan_.parts[cross.l].dense_used > 0) {
    kernels_.cross_products(panel(block, cross.k), panel(block, cross.l), w, rows,
                            sums + cross.dense, block.scratch(), upcoming);
  }
  for (const Side& side : cross.sides) {
    const std::array<const double*, 2> extras{w, block.terms().score(cross.k)};
    kernels_.scatter_rows(
        {block.part(side.dense_of).dense.data(), plan_.parts[side.dense_of].dense_used}, w,
        std::span(extras).first(cross.k == cross.l ? 2 : 0), rows,
        targets(block.part(side.sparse_of), side.tables, sums));
  }
  for (const Pairs& pairs : cross.pairs) {
    scatter_pairs(block.part(cross.k).sparse[pairs.g], cells(cross.k, pairs.g),
                  targets(block.part(cross.l), pairs.tables, sums), w, rows);
  }
}

void Products::merge(const double* __restrict from, double* __restrict to) const {
  for (std::size_t i = 0; i < first_extent_; ++i) to[i] += from[i];
  for (std::size_t i = first_extent_; i < size_; ++i) to[i] = std::max(to[i], from[i]);
}

Sums Products::sort(const double* sums) const {
  const Basis& basis = *plan_.basis;
  Sums out{sums[kValue], sums[kPearson], sums[kNotFinite] == 0};
  out.weight.resize(std::ssize(own_));
  out.magnitude.resize(std::ssize(own_));
  if (with_score_) out.score.resize(basis.size());
  if (with_information_) {
    out.extent.resize(basis.size());
    out.information = BlockMatrix::zero(basis.diagonal, basis.size() - basis.diagonal);
  }
  for (const Cross& cross : crosses_) sort_cross(cross, sums, out);
  for (std::size_t k = 0; k < own_.size(); ++k) sort_own(k, sums, out);
  return out;
}

void Products::sort_own(std::size_t k, const double* sums, Sums& out) const {
  const Own& own = own_[k];
  const Plan::Part& part = plan_.parts[k];
  out.weight[static_cast<Index>(k)] = sums[own.totals + kWeight];
  out.magnitude[static_cast<Index>(k)] = sums[own.totals + kMagnitude];
  if (!with_score_) return;
  for (std::size_t j = 0; j < part.dense_used; ++j) {
    out.score[part.dense[j].position] = sums[own.dense_score + j];
    if (!with_information_) continue;
    const double* lanes = sums + own.dense_extents + (j * kernels_.lanes());
    out.extent[part.dense[j].position] = *std::max_element(lanes, lanes + kernels_.lanes());
  }
  for (std::size_t g = 0; g < part.sparse_used; ++g) {
    for (std::size_t cell = 0; cell < cells(k, g); ++cell) {
      const int position = part.sparse[g].position_of_cell[cell];
      if (position < 0) continue;
      if (!with_information_) {
        out.score[position] = sums[own.by_cell[g] + cell];
        continue;
      }
      out.extent[position] = sums[own.sparse_extents + g];
      if (has_values(k, g)) out.information.at(position, position) = sums[own.by_cell[g] + cell];
    }
  }
}

void Products::sort_cross(const Cross& cross, const double* sums, Sums& out) const {
  BlockMatrix& information = out.information;
  const Plan::Part& rows = plan_.parts[cross.k];
  const Plan::Part& columns = plan_.parts[cross.l];
  const bool own = cross.k == cross.l;
  for (std::size_t j = 0; j < rows.dense_used; ++j) {
    const double* line = sums + cross.dense + (j * even(columns.dense_used));
    for (std::size_t i = 0; i < (own ? j + 1 : columns.dense_used); ++i) {
      information.at(rows.dense[j].position, columns.dense[i].position) = line[i];
    }
  }
  // Calls `use(cell, position)` for the cells of a group that have a position.
  const auto each_cell = [](const Plan::Sparse& group, auto use) {
    for (std::size_t cell = 0; cell < group.position_of_cell.size(); ++cell) {
      if (group.position_of_cell[cell] >= 0) use(cell, group.position_of_cell[cell]);
    }
  };
  for (const Side& side : cross.sides) {
    const Plan::Part& dense = plan_.parts[side.dense_of];
    for (std::size_t g = 0; g < side.tables.size(); ++g) {
      each_cell(plan_.parts[side.sparse_of].sparse[g], [&](std::size_t cell, int position) {
        const double* line = sums + side.tables[g] + (cell * side.width);
        for (std::size_t j = 0; j < dense.dense_used; ++j) {
          information.at(position, dense.dense[j].position) = line[j];
        }
        if (!own) return;
        information.at(position, position) = line[dense.dense_used];
        out.score[position] = line[dense.dense_used + 1];
      });
    }
  }
  for (const Pairs& pairs : cross.pairs) {
    for (std::size_t h = 0; h < pairs.tables.size(); ++h) {
      each_cell(columns.sparse[h], [&](std::size_t other_cell, int other) {
        const double* line = sums + pairs.tables[h] + (other_cell * cells(cross.k, pairs.g));
        each_cell(rows.sparse[pairs.g], [&](std::size_t cell, int position) {
          information.at(position, other) = line[cell];
        });
      });
    }
  }
}

}  // namespace linkfit
