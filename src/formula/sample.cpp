#include "formula/sample.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "formula/scans.h"

namespace linkfit::formula {
namespace {

/// Puts in place the values whose ranks are given, in rising order, without sorting the rest.
void select_ranks(std::vector<double>& values, std::size_t first, std::size_t last,
                  std::span<const double> ranks) {
  if (ranks.empty()) return;
  const std::size_t middle = ranks.size() / 2;
  const auto rank = static_cast<std::size_t>(ranks[middle]);
  double* data = values.data();
  std::nth_element(data + first, data + rank, data + last);
  select_ranks(values, first, rank, ranks.first(middle));
  select_ranks(values, rank + 1, last, ranks.subspan(middle + 1));
}

/// The values at the given ranks from 0, when each is repeated `freq` times (once, if empty).
std::vector<double> order_statistics(std::vector<double>& values, const std::vector<double>& freq,
                                     const std::vector<double>& ranks) {
  std::vector<double> found;
  if (freq.empty()) {
    select_ranks(values, 0, values.size(), ranks);
    for (const double rank : ranks) found.push_back(values[static_cast<std::size_t>(rank)]);
    return found;
  }
  std::vector<std::pair<double, double>> sorted(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) sorted[i] = {values[i], freq[i]};
  std::sort(sorted.begin(), sorted.end());
  double passed = 0;
  for (const auto& [value, times] : sorted) {
    passed += times;
    while (found.size() < ranks.size() && ranks[found.size()] < passed) found.push_back(value);
  }
  found.resize(ranks.size(), sorted.back().first);
  return found;
}

}  // namespace

template <class Part, class Add, class Merge>
void Sample::reduce(Add add, Merge merge) const {
  const std::vector<double> ones(kBlockRows, 1.0);
  reader_.scan([&](const Stretch& stretch) {
    std::vector<Part> parts(stretch.tasks());
    reader_.workers().for_each(parts.size(), [&](std::size_t task) {
      Evaluator evaluator;
      const Evaluator::Buffer values(evaluator);
      const Evaluator::Buffer times(evaluator);
      const Evaluator::Buffer tests(evaluator);
      Part part{};
      stretch.for_task(task, [&](const Block& block) {
        const auto or_ones = [&](const Expression* expression, double* out) {
          return expression != nullptr ? evaluator.evaluate(*expression, block, out) : ones.data();
        };
        const std::size_t count = block.rows.count;
        const double* x = evaluator.evaluate(x_, block, values.data());
        if (where_ == nullptr && freq_ == nullptr && surely_finite(x, count)) {
          return add(part, Values(x, count), Values(ones.data(), count));
        }
        const double* freq = or_ones(freq_, times.data());
        const double* holds = or_ones(where_, tests.data());
        std::size_t kept = 0;
        for (std::size_t i = 0; i < count; ++i) {
          // A frequency that is not valid is refused later, with its row.
          if (!std::isfinite(x[i]) || holds[i] != 1 || !(freq[i] > 0 && freq[i] < 0x1p53)) continue;
          values.data()[kept] = x[i];
          times.data()[kept++] = freq[i];
        }
        add(part, Values(values.data(), kept), Values(times.data(), kept));
      });
      parts[task] = std::move(part);
    });
    for (Part& part : parts) merge(std::exchange(part, {}));
  });
}

Sample::Extent Sample::extent_for(std::string_view call) const {
  const auto widen = [](Extent& extent, const Extent& more) {
    extent = {extent.count + more.count, extent.sum + more.sum, std::min(extent.least, more.least),
              std::max(extent.greatest, more.greatest)};
  };
  Extent all;
  reduce<Extent>(
      [&](Extent& part, Values x, Values freq) {
        Extent block;
        for (std::size_t i = 0; i < x.size(); ++i)
          widen(block, {freq[i], freq[i] * x[i], x[i], x[i]});
        widen(part, block);
      },
      [&](const Extent& part) { widen(all, part); });
  if (all.count == 0) {
    refuse("'{}' has no finite values to work from. Check the data and any filter on it.", call);
  }
  return all;
}

Sample::Sums Sample::sums(const std::function<Sums(Values, Values)>& of_block) const {
  const auto add = [](Sums& sums, const Sums& more) {
    sums = {sums[0] + more[0], sums[1] + more[1]};
  };
  Sums all{};
  reduce<Sums>([&](Sums& part, Values x, Values freq) { add(part, of_block(x, freq)); },
               [&](const Sums& part) { add(all, part); });
  return all;
}

std::vector<double> Sample::distinct(std::size_t enough) const {
  KeyMap all;
  reduce<KeyMap>(
      [&](KeyMap& part, Values x, Values /*freq*/) {
        for (std::size_t i = 0; i < x.size() && part.size() <= enough; ++i) part.add(x[i]);
      },
      [&](const KeyMap& part) {
        if (all.size() <= enough) all.merge(part);
      });
  return all.keys();
}

std::vector<double> Sample::quantiles(Values probabilities, double low, double high) const {
  struct Gathered {
    std::vector<double> values;
    std::vector<double> freq;
    double count = 0;
  };
  Gathered all;
  reduce<Gathered>(
      [&](Gathered& part, Values x, Values freq) {
        for (std::size_t i = 0; i < x.size(); ++i) {
          if (x[i] < low || x[i] > high) continue;
          part.values.push_back(x[i]);
          if (freq_ != nullptr) part.freq.push_back(freq[i]);
          part.count += freq[i];
        }
      },
      [&](const Gathered& part) {
        all.values.insert(all.values.end(), part.values.begin(), part.values.end());
        all.freq.insert(all.freq.end(), part.freq.begin(), part.freq.end());
        all.count += part.count;
      });
  if (all.values.empty()) return {};

  // The quantile at p lies at rank p (n - 1), between the two whole ranks around it.
  const auto rank_at = [&](double p) { return p * std::max(all.count - 1, 0.0); };
  KeyMap wanted;
  for (const double p : probabilities) {
    wanted.add(std::floor(rank_at(p)));
    wanted.add(std::ceil(rank_at(p)));
  }
  const std::vector<double> ranks = wanted.keys();
  const std::vector<double> found = order_statistics(all.values, all.freq, ranks);
  const auto at = [&](double rank) {
    return found[std::ranges::lower_bound(ranks, rank) - ranks.begin()];
  };
  std::vector<double> quantiles;
  for (const double p : probabilities) {
    const double rank = rank_at(p);
    const double below = std::floor(rank);
    quantiles.push_back(std::lerp(at(below), at(std::ceil(rank)), rank - below));
  }
  return quantiles;
}

}  // namespace linkfit::formula
