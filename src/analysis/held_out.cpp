#include "analysis/held_out.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/random.h"
#include "formula/plan.h"
#include "model/folds.h"
#include "model/question.h"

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

class FoldFitter {
 public:
  FoldFitter(const Study& study, const ValidateOptions& options, const std::string& group)
      : study_(study),
        options_(options),
        unseen_(unseen_of(options.unseen, Unseen::pooled)),
        spec_(study.model().spec),
        dealt_(study.data(), study.fitting().learnt.frames.kept(), options.folds, group,
               options.seed) {
    spec_.vcov.clear();
    spec_.cluster.clear();
    if (spec_.freq.empty() || !group.empty()) return;
    freq_.resize(dealt_.of_row.size());
    study.fitting().view.pass.each_block({}, [&](Block& block) {
      block.load_response();
      for (std::size_t i = 0; i < block.rows(); ++i) freq_[block.source_row(i)] = block.freq(i);
    });
  }

  [[nodiscard]] std::vector<HeldFold> deal() const {
    std::vector<HeldFold> folds(dealt_.count);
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

  void score(int number, HeldFold& fold, Workers& workers) const {
    DesignSpec design = study_.model().design.spec();
    if (freq_.empty()) {
      const RowMask inside = dealt_.inside(number);
      auto others = std::make_shared<std::vector<std::uint8_t>>(*inside);
      for (std::uint8_t& own : *others) own ^= 1;
      design.only = design.teachers = std::move(others);
      return score(design, study_.data(), study_.data(), inside, fold, workers);
    }
    std::vector<double> held(freq_.size());
    std::vector<double> left = freq_;
    auto inside = std::make_shared<std::vector<std::uint8_t>>(freq_.size());
    for (std::size_t i = 0; i < fold.rows.size(); ++i) {
      held[fold.rows[i]] = fold.copies[i];
      left[fold.rows[i]] -= fold.copies[i];
      (*inside)[fold.rows[i]] = 1;
    }
    design.where.clear();  // the rows that fail it have no copies
    // A term may read the frequencies too, but a dot would take in a column that had lost its role.
    if (!has_dot()) design.freq.insert(0, "(copies) ");
    score(design, WithColumn(study_.data(), design.freq, std::move(left)),
          WithColumn(study_.data(), design.freq, std::move(held)), inside, fold, workers);
  }

 private:
  [[nodiscard]] bool has_dot() const { return !study_.model().design.plan().dot.empty(); }

  /// The first copy goes where the row was dealt, and each of the others to any fold.
  void deal_copies(std::size_t row, std::vector<HeldFold>& folds) const {
    Random random = random_stream(options_.seed, row + 1);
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

  void score(const DesignSpec& design, const Source& fitted, const Source& held,
             const RowMask& inside, HeldFold& fold, Workers& workers) const {
    const auto fitting = Fitting::of(spec_, design, fitted, workers);
    const std::shared_ptr<const ModelState> model = fitting->model(fitting->maximum);
    const Use use{
        .groups = Groups::own, .response = true, .unseen = unseen_, .tally = &fold.unseen};
    fold.card = score_rows(*fitting, *model, model->design.apply(held, workers, use, inside),
                           fold.rows, options_.predictions);
    if (options_.predictions && model->family->traits().support.type == Support::Type::classes)
      fold.classes = classes_of(*model);
  }

  const Study& study_;
  const ValidateOptions& options_;
  Unseen unseen_;
  Spec spec_;
  Folds dealt_;
  std::vector<double> freq_;  ///< of each row, if its copies are dealt one by one
};

std::vector<Note> notes_on_folds(const Spec& spec, const std::vector<HeldFold>& folds) {
  UnseenRows unseen;
  RowTally tally;
  bool impossible = false;
  for (const HeldFold& fold : folds) {
    unseen.missing += fold.unseen.missing;
    unseen.reference += fold.unseen.reference;
    unseen.pooled += fold.unseen.pooled;
    for (const std::string& name : fold.unseen.variables) {
      if (!std::ranges::contains(unseen.variables, name)) unseen.variables.push_back(name);
    }
    tally.unestimable += fold.card.tally.unestimable;
    tally.strangers += fold.card.tally.strangers;
    impossible |= std::isinf(fold.card.losses.deviance);
  }
  std::vector<Note> notes = unseen_notes(unseen, "its fold's model");
  if (tally.unestimable > 0) {
    notes.push_back({"not_scored", fmt::format("The measures leave out {} with a combination of "
                                               "values that the other folds say nothing about.",
                                               some_rows(tally.unestimable))});
  }
  if (tally.strangers > 0) {
    notes.push_back({"new_groups", fmt::format("The prediction for {} is that of a typical group, "
                                               "as no other fold has the row's own.",
                                               some_rows(tally.strangers))});
  }
  if (impossible) {
    notes.push_back({"impossible_rows",
                     "Some held-out responses are impossible under the model of the other folds, "
                     "so the deviance is infinite. That follows from separation, or from a link "
                     "that lets a mean out of its range. Merge rare levels with pool(), or use "
                     "fewer terms or another link."});
  }
  Labels computed;
  for (const External& external : spec.externals) {
    if (spec.formula.contains(external.name)) computed.push_back(external.name);
  }
  if (!computed.empty()) {
    notes.push_back(
        {"computed_once", fmt::format("R computed {} once, from all the rows. If one row's value "
                                      "depends on other rows, the measures may flatter the model.",
                                      list_of(computed))});
  }
  return notes;
}

}  // namespace

HeldOut::HeldOut(const Study& study, const ValidateOptions& options)
    : group(options.group.empty() ? study.model().spec.cluster : options.group) {
  const FoldFitter fitter(study, options, group);
  folds = fitter.deal();
  study.workers().begin("Validating", folds.size());
  study.share(folds.size(), [&](std::size_t number, Workers& workers) {
    const auto placed = [&](const Error& error) {
      return fmt::format("With fold {} of {} held out: {}", number + 1, folds.size(), error.what());
    };
    try {
      fitter.score(static_cast<int>(number), folds[number], workers);
    } catch (const InputError& error) {
      throw InputError(placed(error));
    } catch (const FitError& error) {
      throw FitError(placed(error));
    }
    workers.advance();
  });
  if (std::ranges::none_of(folds, [](const HeldFold& fold) { return fold.card.losses.count > 0; }))
    refuse(
        "No held-out row can be predicted from the other folds. Use fewer terms, other folds or "
        "another --unseen.");
  notes = notes_on_folds(study.model().spec, folds);
}

std::vector<Forecast> HeldOut::forecasts() const {
  std::vector<Forecast> all;
  for (const HeldFold& fold : folds) all.append_range(fold.card.forecasts);
  put_in_order(all);
  return all;
}

}  // namespace linkfit
