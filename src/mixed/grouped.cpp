#include "mixed/grouped.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "base/errors.h"

namespace linkfit::mixed {
namespace {

using Keys = std::vector<std::int64_t>;

constexpr double kMostRows = 2e9;
constexpr double kMostEntries = 5e8;  // of a gram

/// Turns the rows' keys into levels, and returns how many there are.
Index number_levels(const Layout& layout, const std::vector<std::uint8_t>& kept,
                    GroupEffects& effects, Keys& keys) {
  const Grouping& grouping = layout.groupings[effects.grouping];
  if (grouping.factors.size() == 1) return std::ssize(layout.levels[grouping.factors[0]]);
  for (std::size_t row = 0; row < keys.size(); ++row) {
    if (kept[row] != 0) effects.keys.push_back(keys[row]);
  }
  std::ranges::sort(effects.keys);
  effects.keys.erase(std::unique(effects.keys.begin(), effects.keys.end()), effects.keys.end());
  effects.keys.shrink_to_fit();
  for (std::int64_t& key : keys) key = effects.level_of(key);
  return std::ssize(effects.keys);
}

Keys keys_of(Pass& pass, const Layout& layout, int grouping, std::size_t rows) {
  double combinations = 1;
  for (const int factor : layout.groupings[grouping].factors)
    combinations *= static_cast<double>(layout.levels[factor].size());
  if (combinations > 0x1p62)
    refuse("{} has too many combinations of levels. Make one column that labels its groups.",
           layout.groupings[grouping].name);
  Keys keys(rows);
  pass.each_block({}, [&](Block& block) {
    const Keys own = read_keys(block, grouping);
    for (std::size_t i = 0; i < block.rows(); ++i) keys[block.source_row(i)] = own[i];
  });
  return keys;
}

}  // namespace

GroupedRows::GroupedRows(Pass& pass, const Shape& shape, const std::vector<std::uint8_t>& kept)
    : place(kept.size()) {
  const Layout& layout = *shape.layout;
  const Index rows = std::ranges::count(kept, 1);
  if (static_cast<double>(rows) > kMostRows)
    refuse("A mixed model takes at most {:.0f} rows. Fit a sample of the groups.", kMostRows);
  std::vector<Keys> levels;
  for (int grouping = 0; grouping < std::ssize(layout.groupings); ++grouping) {
    GroupEffects own(shape, grouping);
    Keys keys = keys_of(pass, layout, grouping, kept.size());
    const Structure::Grouping size{number_levels(layout, kept, own, keys), own.width()};
    const auto at =
        std::ranges::count_if(structure.groupings, [&](const Structure::Grouping& other) {
          return other.levels * other.width >= size.levels * size.width;
        });
    structure.groupings.insert(structure.groupings.begin() + at, size);
    effects.insert(effects.begin() + at, std::move(own));
    levels.insert(levels.begin() + at, std::move(keys));
  }
  Index start = 0;
  for (Structure::Grouping& own : structure.groupings)
    own.start = std::exchange(start, start + (own.levels * own.width));
  sort(kept, levels);
  levels.clear();
  copy(pass);
  for (std::size_t first = 0; first < effects.size(); ++first) {
    orthonormalise(layout, first, rows);
    for (std::size_t second = first; second < effects.size(); ++second) pair_levels(first, second);
    for (const GroupEffects::Column& column : effects[first].columns) {
      if (!std::ranges::contains(random_predictors, column.predictor))
        random_predictors.push_back(column.predictor);
    }
  }
  pattern.emplace(start, structure.groupings[0].levels * structure.groupings[0].width,
                  structure.places);
}

void GroupedRows::sort(const std::vector<std::uint8_t>& kept, const std::vector<Keys>& keys) {
  constexpr Index kLeastTask = 6000;
  constexpr Index kMostTasks = 16;
  std::vector<Index> next(structure.groupings[0].levels);
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (kept[row] != 0) ++next[keys[0][row]];
  }
  const Index rows = std::reduce(next.begin(), next.end());
  const Index tasks = std::clamp(rows / kLeastTask / 2 * 2, Index{1}, kMostTasks);
  tasks_ = {{0, 0}};
  Index done = 0;
  for (Index& count : next) {
    if (done * tasks >= std::ssize(tasks_) * rows)
      tasks_.push_back({tasks_.back().first + static_cast<Index>(tasks_.back().padded()), 0});
    Span& task = tasks_.back();
    done += count;
    task.count += std::exchange(count, task.first + task.count);
  }
  y.setZero(tasks_.back().first + static_cast<Index>(tasks_.back().padded()));
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (kept[row] != 0) place[row] = static_cast<std::uint32_t>(next[keys[0][row]]++);
  }
  for (std::size_t g = 0; g < keys.size(); ++g) {
    Grouping& own = groupings.emplace_back(
        Grouping{std::vector<std::int32_t>(size()), Matrix::Zero(size(), effects[g].width())});
    for (std::size_t row = 0; row < kept.size(); ++row) {
      if (kept[row] != 0) own.levels[place[row]] = static_cast<std::int32_t>(keys[g][row]);
    }
  }
}

void GroupedRows::copy(Pass& pass) {
  std::once_flag sized;
  pass.each_block({}, [&](Block& block) {
    block.load_response();
    const Responses& own = block.responses();
    std::call_once(sized, [&] {
      if (own.second != nullptr) second_.resize(size());
      if (own.weight != nullptr) weight_.resize(size());
      if (block.plan().shape.layout->response.freq >= 0) freq_.resize(size());
    });
    const auto put = [&](const double* values, Eigen::Ref<Vector> to) {
      for (std::size_t i = 0; i < block.rows() && to.size() > 0; ++i)
        to[place[block.source_row(i)]] = values[i];
    };
    put(own.y, y);
    put(own.second, second_);
    put(own.weight, weight_);
    put(own.freq, freq_);
    for (std::size_t g = 0; g < effects.size(); ++g) {
      const Matrix columns = read_columns(block, effects[g]);
      for (Index c = 0; c < columns.cols(); ++c)
        put(columns.col(c).data(), groupings[g].columns.col(c));
    }
  });
  for (const Span& task : tasks_) {
    for (Vector* values : {&y, &second_, &weight_, &freq_}) {
      if (values->size() == 0) continue;
      values->segment(task.first, task.padded())
          .tail(task.padded() - task.count)
          .setConstant((*values)[task.first]);
    }
  }
}

/// Correlated columns can be any basis of their span, so neither the scale nor the origin of a
/// predictor reaches the search.
void GroupedRows::orthonormalise(const Layout& layout, std::size_t grouping, Index rows) {
  constexpr double kDependent = 1e-10;
  GroupEffects& own = effects[grouping];
  Matrix& columns = groupings[grouping].columns;
  own.coding = Matrix::Identity(own.width(), own.width());
  for (Index c = 0; c < own.width(); ++c) {
    const auto [index, column, predictor] = own.columns[c];
    const RandomTerm& term = layout.random[index];
    if (c == 0 || !term.correlated || own.columns[c - 1].term != index)
      triangles.push_back({grouping, c, 0});
    ++triangles.back().size;
    const double before = columns.col(c).blueNorm();
    if (!std::isfinite(before))
      throw FitError("A random slope has values that are not finite. Check its column.");
    for (Index earlier = c - (term.correlated ? column : 0); earlier < c; ++earlier) {
      const double share = columns.col(c).dot(columns.col(earlier)) / static_cast<double>(rows);
      columns.col(c) -= share * columns.col(earlier);
      own.coding.col(c) -= share * own.coding.col(earlier);
    }
    const double after = column == 0 ? before : columns.col(c).blueNorm();
    if (!(after > kDependent * before)) {
      refuse(
          "Among the random effects of {}, {} is zero or a combination of the others. Remove it.",
          layout.groupings[own.grouping].name, term.columns.column_names[column]);
    }
    columns.col(c) *= std::sqrt(rows) / after;
    own.coding.col(c) *= std::sqrt(rows) / after;
  }
}

void GroupedRows::pair_levels(std::size_t first, std::size_t second) {
  const std::vector<std::int32_t>& one = groupings[first].levels;
  const std::vector<std::int32_t>& other = groupings[second].levels;
  const Index levels = structure.groupings[first].levels;
  std::vector<SparsePattern::Place> pairs;
  std::vector<std::int32_t>& blocks = block_of_row_.emplace_back();
  if (first == second) {
    for (int level = 0; level < levels; ++level) pairs.push_back({level, level});
  } else {
    // The rows of each level in turn, from a list that is linked through `blocks`.
    blocks.resize(size());
    std::vector<std::int32_t> head(levels, -1);
    for (const Span& task : tasks_) {
      for (Index row = task.first; row < task.first + task.count; ++row)
        blocks[row] = std::exchange(head[one[row]], static_cast<std::int32_t>(row));
    }
    std::vector<std::int32_t> latest(structure.groupings[second].levels, -1);
    for (int level = 0; level < levels; ++level) {
      const auto begun = static_cast<std::int32_t>(pairs.size());
      for (std::int32_t row = head[level]; row >= 0;) {
        std::int32_t& block = latest[other[row]];
        if (block < begun) {
          block = static_cast<std::int32_t>(pairs.size());
          pairs.push_back({level, other[row]});
        }
        row = std::exchange(blocks[row], block);
      }
    }
    if (std::ssize(pairs) == levels) blocks = std::vector<std::int32_t>();
  }
  const Index entries = std::ssize(structure.places) +
                        (std::ssize(pairs) * effects[first].width() * effects[second].width());
  if (static_cast<double>(entries) > kMostEntries)
    refuse("Over {:.0f} pairs of random effects share a row. Use fewer groupings or random slopes.",
           kMostEntries);
  structure.add_pairing(first, second, pairs);
}

Responses GroupedRows::responses(Span span, const Vector& own_y) const {
  const auto from = [&](const Vector& values) {
    return values.size() > 0 ? &values[span.first] : nullptr;
  };
  return {span.padded(), from(own_y), from(second_), from(weight_), from(freq_)};
}

double GroupedRows::sweep(Workers& workers, Vector* effects, Vector* gram,
                          const std::function<double(Span, Sink, Sink)>& use) const {
  const bool alone = groupings.size() == 1;
  const Index entries = std::ssize(structure.places);
  const Index effects_split = alone ? structure.size() : structure.groupings[1].start;
  const Index gram_split = alone ? entries : structure.pairings[groupings.size()].start;
  const Index other_effects = effects != nullptr ? structure.size() - effects_split : 0;
  const Index other_entries = gram != nullptr ? entries - gram_split : 0;
  if (effects != nullptr) effects->setZero(structure.size());
  if (gram != nullptr) gram->setZero(entries);

  std::vector<Vector> slots(tasks_.size() > 1 ? workers.slots() : 1);
  std::vector<double> totals(tasks_.size());
  const auto work = [&](Workers::Task task) {
    Vector& slot = slots[task.slot].setZero(other_effects + other_entries);
    const Sink to_effects{effects != nullptr ? effects->data() : nullptr, slot.data(),
                          effects_split};
    const Sink to_gram{gram != nullptr ? gram->data() : nullptr, slot.data() + other_effects,
                       gram_split};
    const auto [first, count] = tasks_[task.index];
    double total = 0;
    for (Index done = 0; done < count; done += kFamilyRows)
      total += use({first + done, std::min<Index>(kFamilyRows, count - done)}, to_effects, to_gram);
    totals[task.index] = total;
  };
  workers.in_order(tasks_.size(), std::ref(work), [&](Workers::Task task) {
    if (effects != nullptr) effects->tail(other_effects) += slots[task.slot].head(other_effects);
    if (gram != nullptr) gram->tail(other_entries) += slots[task.slot].tail(other_entries);
  });
  return std::accumulate(totals.begin(), totals.end(), 0.0);
}

void GroupedRows::add(Span span, const Vector& values, PerPredictor<double> eta) const {
  for (std::size_t g = 0; g < groupings.size(); ++g) {
    const std::int32_t* levels = &groupings[g].levels[span.first];
    for (Index c = 0; c < effects[g].width(); ++c) {
      const double* z = &groupings[g].columns(span.first, c);
      const double* own = structure.groupings[g].of(values).col(c).data();
      double* const sum = eta[effects[g].columns[c].predictor];
      for (Index i = 0; i < span.count; ++i) sum[i] += z[i] * own[levels[i]];
    }
  }
}

void GroupedRows::collect(Span span, Predictors values, Sink sink) const {
  for (std::size_t g = 0; g < groupings.size(); ++g) {
    const std::int32_t* levels = &groupings[g].levels[span.first];
    for (Index c = 0; c < effects[g].width(); ++c) {
      const double* z = &groupings[g].columns(span.first, c);
      const double* own = values[effects[g].columns[c].predictor];
      double* const sums =
          sink.at(structure.groupings[g].start + (c * structure.groupings[g].levels));
      for (Index i = 0; i < span.count; ++i) sums[levels[i]] += z[i] * own[i];
    }
  }
}

/// Calls `use(start, blocks, z1, z2, k, l, diagonal)` for each entry of the blocks of a gram's
/// lower triangle: where its values start, the rows' blocks, its two columns, and their predictors.
template <class Use>
void GroupedRows::each_entry(Span span, Use use) const {
  for (std::size_t index = 0; index < structure.pairings.size(); ++index) {
    const auto [first, second, count, start] = structure.pairings[index];
    const auto& blocks =
        block_of_row_[index].empty() ? groupings[first].levels : block_of_row_[index];
    const Index width = effects[first].width();
    for (Index d = 0; d < effects[second].width(); ++d) {
      for (Index c = first == second ? d : 0; c < width; ++c) {
        const auto [l, k] =
            std::minmax(effects[first].columns[c].predictor, effects[second].columns[d].predictor);
        use(start + ((c + (d * width)) * count), &blocks[span.first],
            &groupings[first].columns(span.first, c), &groupings[second].columns(span.first, d), k,
            l, first == second && c == d);
      }
    }
  }
}

void GroupedRows::add_gram(Span span, const RowTerms& terms, Sink sink) const {
  each_entry(span, [&](Index start, const std::int32_t* blocks, const double* one,
                       const double* other, int k, int l, bool) {
    const double* w = terms.information(k, l);
    double* const sums = sink.at(start);
    for (Index i = 0; i < span.count; ++i) sums[blocks[i]] += one[i] * other[i] * w[i];
  });
}

void GroupedRows::mirror(Vector& gram) const {
  for (const auto& [first, second, count, start] : structure.pairings) {
    const Index width = effects[first].width();
    auto blocks = Matrix::Map(&gram[start], count, width * effects[second].width());
    for (Index c = 1; first == second && c < width; ++c) {
      for (Index d = 0; d < c; ++d) blocks.col(d + (c * width)) = blocks.col(c + (d * width));
    }
  }
}

void GroupedRows::add_variances(Span span, const Vector& covariance, const RowTerms& sums) const {
  each_entry(span, [&](Index start, const std::int32_t* blocks, const double* one,
                       const double* other, int k, int l, bool diagonal) {
    const double times = diagonal ? 1 : 2;
    const double* entries = &covariance[start];
    double* const sum = sums.information(k, l);
    for (Index i = 0; i < span.count; ++i) sum[i] += times * one[i] * other[i] * entries[blocks[i]];
  });
}

}  // namespace linkfit::mixed
