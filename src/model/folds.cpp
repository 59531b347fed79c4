#include "model/folds.h"

#include <algorithm>
#include <numeric>
#include <queue>

#include "base/errors.h"
#include "base/random.h"
#include "model/split.h"

namespace linkfit {
namespace {

/// For each row, the number of what is dealt as one: its group, or the row itself.
std::vector<std::int32_t> units_of_rows(const Source& data, std::span<const std::uint8_t> kept,
                                        const std::string& group) {
  constexpr std::size_t kMostUnits = 2'000'000'000;
  if (kept.size() > kMostUnits)
    refuse("Folds are made of at most {} rows. Use a sample of the data.", kMostUnits);
  if (group.empty()) {
    std::vector<std::int32_t> units(kept.size());
    std::ranges::iota(units, 0);
    return units;
  }
  std::vector<std::string> names;
  std::ranges::transform(data.fields(), std::back_inserter(names), &Field::name);
  const auto found = std::ranges::find(names, group);
  if (found == names.end())
    refuse("The data have no column '{}'. {}", group, suggest(group, names));
  Labels levels;
  std::vector<std::int32_t> units = levels_of_rows(data, found - names.begin(), kMostUnits, levels);
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (kept[row] == 0 || units[row] >= 0) continue;
    refuse(
        "{} is missing in row {}, which so has no fold. Fill it in, or leave such rows out with "
        "--where.",
        group, row + 1);
  }
  return units;
}

int count_of_folds(std::optional<int> wanted, std::size_t units, const std::string& group) {
  constexpr std::size_t kUsual = 10;
  constexpr std::size_t kMostFolds = 10'000;
  const std::string what = group.empty() ? "rows" : "groups of " + group;
  if (units < 2) refuse("Folds need two {} at least. Give more data.", what);
  if (!wanted) return static_cast<int>(std::min(kUsual, units));
  const std::size_t most = std::min(kMostFolds, units);
  if (*wanted < 2 || std::cmp_greater(*wanted, most))
    refuse("--folds cannot be {} with {} {}. Give 2 to {}.", *wanted, units, what, most);
  return *wanted;
}

}  // namespace

Folds::Folds(const Source& data, std::span<const std::uint8_t> kept, std::optional<int> wanted,
             const std::string& group, std::uint64_t seed)
    : of_row(units_of_rows(data, kept, group)) {
  std::vector<std::int32_t> sizes(of_row.size());
  std::vector<std::int32_t> units;
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (kept[row] != 0 && sizes[of_row[row]]++ == 0) units.push_back(of_row[row]);
  }
  count = count_of_folds(wanted, units.size(), group);

  // The standard shuffle differs between libraries.
  Random random = random_stream(seed, 0);
  for (std::size_t i = units.size(); i > 1; --i)
    std::swap(units[i - 1], units[pick_below(i, random)]);
  if (!group.empty())
    std::ranges::stable_sort(units, std::greater(), [&](std::int32_t unit) { return sizes[unit]; });

  // From the largest unit down, each goes to the fold that has the fewest rows so far.
  using Load = std::pair<std::int64_t, std::int32_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (std::int32_t fold = 0; fold < count; ++fold) loads.emplace(0, fold);
  std::vector<std::int32_t> fold_of_unit(sizes.size());
  for (const std::int32_t unit : units) {
    const auto [rows, fold] = loads.top();
    loads.pop();
    loads.emplace(rows + sizes[unit], fold);
    fold_of_unit[unit] = fold;
  }
  for (std::size_t row = 0; row < kept.size(); ++row)
    of_row[row] = kept[row] != 0 ? fold_of_unit[of_row[row]] : -1;
}

}  // namespace linkfit
