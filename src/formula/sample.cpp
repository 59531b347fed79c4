#include "formula/sample.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <bit>
#include <numeric>
#include "base/errors.h"
#include "formula/scans.h"
#include "formula/transcript.h"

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
        if (where_ == nullptr && freq_ == nullptr && only_ == nullptr && surely_finite(x, count)) {
          return add(part, Values(x, count), Values(ones.data(), count));
        }
        const double* freq = or_ones(freq_, times.data());
        const double* holds = or_ones(where_, tests.data());
        std::size_t kept = 0;
        for (std::size_t i = 0; i < count; ++i) {
          if (only_ != nullptr && (*only_)[block.batch.first_row + block.rows[i]] == 0) continue;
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

template <class Part, class Total, class Add, class Merge, class Join>
void Sample::pool(Total& all, Add add, Merge merge, Join join) const {
  const auto add_own = [&] { reduce<Part>(add, [&](const Part& part) { merge(all, part); }); };
  if (reader_.transcript() == nullptr) return add_own();
  reader_.transcript()->pool(all, add_own, join);
}

void carry(Wire& wire, Sample::Extent& extent) {
  auto& [count, sum, least, greatest] = extent;
  wire(count, sum, least, greatest);
}

Sample::Extent Sample::extent_for(std::string_view call) const {
  const auto widen = [](Extent& extent, const Extent& more) {
    extent = {extent.count + more.count, extent.sum + more.sum, std::min(extent.least, more.least),
              std::max(extent.greatest, more.greatest)};
  };
  Extent all;
  pool<Extent>(
      all,
      [&](Extent& part, Values x, Values freq) {
        Extent block;
        for (std::size_t i = 0; i < x.size(); ++i)
          widen(block, {freq[i], freq[i] * x[i], x[i], x[i]});
        widen(part, block);
      },
      widen, widen);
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
  pool<Sums>(
      all, [&](Sums& part, Values x, Values freq) { add(part, of_block(x, freq)); }, add, add);
  return all;
}

std::vector<double> Sample::distinct(std::size_t enough) const {
  const auto join = [&](KeyMap& all, const KeyMap& part) {
    if (all.size() <= enough) all.merge(part);
  };
  KeyMap all;
  pool<KeyMap>(
      all,
      [&](KeyMap& part, Values x, Values /*freq*/) {
        for (std::size_t i = 0; i < x.size() && part.size() <= enough; ++i) part.add(x[i]);
      },
      join, join);
  return all.keys();
}

std::vector<double> Sample::counts(const std::vector<double>& keys) const {
  KeyMap places;
  for (const double key : keys) places.number(key);
  std::vector<double> all(keys.size());
  reduce<std::vector<double>>(
      [&](std::vector<double>& part, Values x, Values freq) {
        part.resize(keys.size());
        for (std::size_t i = 0; i < x.size(); ++i) part[places.find(x[i])] += freq[i];
      },
      [&](const std::vector<double>& part) {
        std::ranges::transform(part, all, all.begin(), std::plus());
      });
  return all;
}

std::vector<double> Sample::narrow_down(
    const std::function<std::vector<double>(double)>& ranks_among, double low, double high) const {
  constexpr int kBits = 13;
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  using Counts = std::vector<std::pair<std::uint32_t, double>>;
  std::vector<double> ranks;
  std::vector<std::uint64_t> known{
      0};  // the leading bits of each rank's key, which rises with the value
  for (int left = 64; left > 0; left -= kBits) {
    const int shift = std::max(left - kBits, 0);
    std::vector<std::uint64_t> prefixes = known;
    prefixes.erase(std::unique(prefixes.begin(), prefixes.end()), prefixes.end());
    std::vector<double> counts(prefixes.size() << kBits);
    const std::uint64_t digits = ~std::uint64_t{0} >> (64 - left);
    pool<Counts>(
        counts,
        [&](Counts& part, Values x, Values freq) {
          for (std::size_t i = 0; i < x.size(); ++i) {
            const auto bits = std::bit_cast<std::uint64_t>(x[i]);
            const std::uint64_t key = (bits & kSign) != 0 ? ~bits : bits | kSign;
            const auto prefix = std::ranges::lower_bound(prefixes, key & ~digits);
            if (prefix == prefixes.end() || *prefix != (key & ~digits) || x[i] < low || x[i] > high)
              continue;
            part.emplace_back(((prefix - prefixes.begin()) << kBits) + ((key & digits) >> shift),
                              freq[i]);
          }
        },
        [](std::vector<double>& all, const Counts& part) {
          for (const auto& [cell, times] : part) all[cell] += times;
        },
        [](std::vector<double>& all, const std::vector<double>& theirs) {
          std::ranges::transform(all, theirs, all.begin(), std::plus());
        });
    if (left == 64) {
      ranks = ranks_among(std::accumulate(counts.begin(), counts.end(), 0.0));
      known.assign(ranks.size(), 0);
    }
    for (std::size_t j = 0; j < ranks.size(); ++j) {
      const double* own =
          &counts[(std::ranges::lower_bound(prefixes, known[j]) - prefixes.begin()) << kBits];
      std::uint64_t last = (1 << kBits) - 1;
      while (last > 0 && own[last] == 0) --last;
      std::uint64_t digit = 0;
      while (digit < last && ranks[j] >= own[digit]) ranks[j] -= own[digit++];
      known[j] |= digit << shift;
    }
  }
  std::vector<double> values(known.size());
  std::ranges::transform(known, values.begin(), [](std::uint64_t key) {
    return std::bit_cast<double>((key & kSign) != 0 ? key ^ kSign : ~key);
  });
  return values;
}

std::vector<double> Sample::gather(const std::function<std::vector<double>(double)>& ranks_among,
                                   double low, double high) const {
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
        all.values.append_range(part.values);
        all.freq.append_range(part.freq);
        all.count += part.count;
      });
  if (all.values.empty()) return {};
  return order_statistics(all.values, all.freq, ranks_among(all.count));
}

std::vector<double> Sample::quantiles(Values probabilities, double low, double high) const {
  // The quantile at p lies at rank p (n - 1), between the two whole ranks around it.
  double count = 0;
  const auto rank_at = [&](double p) { return p * std::max(count - 1, 0.0); };
  std::vector<double> ranks;
  const auto ranks_among = [&](double all) {
    count = all;
    KeyMap wanted;
    for (const double p : count > 0 ? probabilities : Values()) {
      wanted.add(std::floor(rank_at(p)));
      wanted.add(std::ceil(rank_at(p)));
    }
    return ranks = wanted.keys();
  };
  const bool all_here = reader_.resident() != nullptr && reader_.transcript() == nullptr;
  const std::vector<double> found =
      all_here ? gather(ranks_among, low, high) : narrow_down(ranks_among, low, high);
  if (found.empty()) return {};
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
