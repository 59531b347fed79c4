#include "model/fold_data.h"

#include <algorithm>

#include <ranges>
#include "base/errors.h"
#include "base/random.h"
#include "formula/plan.h"

namespace linkfit {
namespace {

/// A source with other numbers in the column of that name, or with one more column.
class WithColumn final : public Source {
 public:
  WithColumn(const Source& data, const std::string& name, std::vector<double> values)
      : data_(data),
        fields_(data.fields()),
        place_(std::ranges::find(fields_, name, &Field::name) - fields_.begin()),
        values_(std::move(values)) {
    fields_.resize(std::max(fields_.size(), place_ + 1));
    fields_[place_] = {name};
    if (data.resident() != nullptr) scan([&](const Batch& batch) { batches_.push_back(batch); });
  }

  [[nodiscard]] const std::vector<Field>& fields() const override { return fields_; }
  void scan(const std::function<void(const Batch&)>& visit) const override {
    const double* next = values_.data();
    data_.scan([&](Batch batch) {
      batch.columns.resize(fields_.size());
      batch.columns[place_] = {Storage::float64, std::exchange(next, next + batch.rows)};
      visit(batch);
    });
  }
  [[nodiscard]] const std::vector<Batch>* resident() const override {
    return data_.resident() != nullptr ? &batches_ : nullptr;
  }

 private:
  const Source& data_;
  std::vector<Field> fields_;
  std::size_t place_;
  std::vector<double> values_;
  std::vector<Batch> batches_;
};

}  // namespace

Dealer::Dealer(const Source& data, const LearntDesign& learnt, Pass& pass,
               std::optional<int> wanted, const std::string& group, std::uint64_t seed)
    : data_(data),
      design_(learnt.design),
      seed_(seed),
      dealt_(data, learnt.frames.kept(), wanted, group, seed) {
  if (design_.spec().freq.empty() || !group.empty()) return;
  freq_.resize(dealt_.of_row.size());
  pass.each_block({}, [&](Block& block) {
    block.load_response();
    for (std::size_t i = 0; i < block.rows(); ++i) freq_[block.source_row(i)] = block.freq(i);
  });
}

std::vector<Fold> Dealer::deal() const {
  std::vector<Fold> folds(dealt_.count);
  for (std::size_t row = 0; row < dealt_.of_row.size(); ++row) {
    if (dealt_.of_row[row] < 0) continue;
    if (freq_.empty()) {
      folds[dealt_.of_row[row]].rows.push_back(row);
    } else {
      deal_copies(row, folds);
    }
  }
  return folds;
}

/// The first copy goes where the row was dealt, and each of the others to any fold.
void Dealer::deal_copies(std::size_t row, std::vector<Fold>& folds) const {
  Random random = random_stream(seed_, row + 1);
  double left = freq_[row] - 1;
  for (int number = 0; number < dealt_.count; ++number) {
    const int to_come = dealt_.count - number;
    const double drawn =
        to_come == 1 || left == 0 ? left : binomial_draw(left, 1.0 / to_come, random);
    left -= drawn;
    const double copies = drawn + (number == dealt_.of_row[row] ? 1 : 0);
    if (copies == 0) continue;
    folds[number].rows.push_back(row);
    folds[number].copies.push_back(copies);
  }
}

FoldData Dealer::without(const Fold& fold) const {
  using Mask = std::vector<std::uint8_t>;
  const auto inside = std::make_shared<Mask>(dealt_.of_row.size());
  const auto teachers = std::make_shared<Mask>(inside->size(), 1);
  const std::shared_ptr<const Source> unowned(std::shared_ptr<void>(), &data_);
  FoldData parts{design_.spec(), unowned, unowned, inside};
  parts.design.teachers = teachers;
  for (const std::size_t row : fold.rows) {
    (*inside)[row] = 1;
    (*teachers)[row] = 0;
  }
  if (freq_.empty()) return parts;

  // A row that is wholly held out keeps its frequency, so that a design can still meet its levels.
  std::vector<double> left = freq_;
  std::vector<double> held(freq_.size());
  for (const auto [row, copies] : std::views::zip(fold.rows, fold.copies)) {
    held[row] = copies;
    if (copies == freq_[row]) continue;
    left[row] -= copies;
    (*teachers)[row] = 1;
  }
  parts.design.where.clear();  // the rows that fail it have no copies
  // A term may read the frequencies too, but a dot would take in a column that had lost its role.
  if (design_.plan().dot.empty()) parts.design.freq.insert(0, "(copies) ");
  parts.others = std::make_shared<WithColumn>(data_, parts.design.freq, std::move(left));
  parts.held = std::make_shared<WithColumn>(data_, parts.design.freq, std::move(held));
  return parts;
}

std::vector<Note> notes_on_externals(const Spec& spec) {
  Labels computed;
  for (const External& external : spec.externals) {
    if (spec.formula.contains(external.name)) computed.push_back(external.name);
  }
  if (computed.empty()) return {};
  return {
      {"computed_once", fmt::format("R computed {} once, from all the rows. If one row's value "
                                    "depends on other rows, the measures may flatter the model.",
                                    list_of(computed))}};
}

}  // namespace linkfit
