#include "analysis/rowset.h"

#include <array>

#include "base/errors.h"

namespace linkfit {
namespace {

constexpr double kMostRows = 2e8;

std::vector<int> numbers_read(const Layout& layout) {
  std::vector<int> read{layout.response.cluster};
  for (const PredictorLayout& predictor : layout.predictors) {
    read.append_range(predictor.offsets);
    for (const ColumnGroup& group : predictor.groups) read.append_range(group.numbers);
  }
  for (const RandomTerm& term : layout.random) {
    for (const ColumnGroup& group : term.columns.groups) read.append_range(group.numbers);
  }
  std::erase_if(read, [](int index) { return index < 0; });
  std::ranges::sort(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
  return read;
}

}  // namespace

Rowset::Rowset(const Study& study, bool spelt_out) : layout(*study.shape().layout) {
  const double count = spelt_out ? study.problem().response.count : study.problem().rows;
  if (count > kMostRows) {
    refuse(
        "This works on a copy of the rows, of which there are {:.0f}, and the limit is {:.0f}. "
        "With so many, the tests and intervals of the likelihood are exact enough.",
        count, kMostRows);
  }
  const std::vector<int> read = numbers_read(layout);
  ResponseLayout& response = layout.response;
  const int own_factor = response.form == ResponseLayout::Form::factor ? response.first : -1;
  const bool weighted = response.weights >= 0 || response.form == ResponseLayout::Form::pair;
  response.form = ResponseLayout::Form::number;
  response.first = layout.numbers++;
  response.freq = layout.numbers++;
  response.weights = weighted ? layout.numbers++ : -1;
  response.second = response.second >= 0 ? layout.numbers++ : -1;
  numbers.resize(layout.numbers);
  levels.resize(layout.levels.size());

  const auto copy = [&](Block& block) {
    block.load_response();
    const auto append = [&](auto& to, const auto* values) {
      to.reserve(static_cast<std::size_t>(count));
      if (!spelt_out || block.responses().freq == nullptr)
        return void(to.insert(to.end(), values, values + block.rows()));
      for (std::size_t i = 0; i < block.rows(); ++i)
        to.insert(to.end(), static_cast<std::size_t>(block.freq(i)), values[i]);
    };
    const Responses& own = block.responses();
    append(numbers[response.first], own.y);
    append(numbers[response.freq],
           own.freq == nullptr || spelt_out ? block.product({}, nullptr) : own.freq);
    if (weighted) append(numbers[response.weights], own.weight);
    if (response.second >= 0) append(numbers[response.second], own.second);
    for (const int index : read)
      append(numbers[index], block.product({index}, block.terms().value));
    std::array<std::int32_t, kBlockRows> cells;
    for (int factor = 0; factor < std::ssize(levels); ++factor) {
      if (factor == own_factor) continue;
      block.read_cells({factor}, cells.data());
      append(levels[factor], cells.data());
    }
  };
  study.fitting().in_order({}, copy);
  rows = y().size();
}

Variant::Variant(const Study& study, const Rowset& rowset, Workers& workers)
    : rowset_(rowset),
      numbers_(rowset.numbers.size()),
      levels_(rowset.levels.size()),
      frames_([this](const Frames::Visit& visit) { visit({&frame_, 1}); }),
      shape_(rowset.layout, study.family()),
      pass_(frames_, shape_, study.family(), {}, workers),
      problem_{pass_,
               shape_,
               study.family(),
               study.problem().response,
               static_cast<double>(rowset.rows),
               study.problem().penalty} {
  frame_.rows = rowset.rows;
  for (const std::vector<double>& values : rowset.numbers)
    frame_.numbers.push_back({Storage::float64, values.data()});
  for (const std::vector<std::int32_t>& codes : rowset.levels)
    frame_.factors.push_back({{Storage::int32, codes.data()}, {}});
}

std::span<double> Variant::own(int number) {
  numbers_[number].resize(rowset_.rows);
  frame_.numbers[number].values = numbers_[number].data();
  return numbers_[number];
}

void Variant::resample(std::span<const double> counts) {
  picks_.resize(counts.size());
  std::size_t rows = 0;
  for (std::size_t row = 0; row < counts.size(); ++row) {
    picks_[rows] = static_cast<std::uint32_t>(row);
    rows += counts[row] > 0 ? 1 : 0;
  }
  const auto gather = [&](const auto* from, auto* to) {
    for (std::size_t i = 0; i < rows; ++i) to[i] = from[picks_[i]];
  };
  for (int number = 0; number < std::ssize(numbers_); ++number) {
    if (rowset_.numbers[number].empty()) continue;
    gather(number == rowset_.layout.response.freq ? counts.data() : rowset_.numbers[number].data(),
           own(number).data());
  }
  for (std::size_t factor = 0; factor < levels_.size(); ++factor) {
    if (rowset_.levels[factor].empty()) continue;
    levels_[factor].resize(rowset_.rows);
    gather(rowset_.levels[factor].data(), levels_[factor].data());
    frame_.factors[factor].codes.values = levels_[factor].data();
  }
  frame_.rows = rows;
  pass_.forget_rows();
  problem_.rows = static_cast<double>(rows);
}

}  // namespace linkfit
