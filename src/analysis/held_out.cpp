#include "analysis/held_out.h"

#include <algorithm>

#include "base/errors.h"
#include "model/question.h"

namespace linkfit {
namespace {

void score_fold(const Study& study, const ValidateOptions& options, FoldData parts, HeldFold& fold,
                Workers& workers) {
  Spec spec = study.model().spec;
  spec.vcov.clear();
  spec.cluster.clear();
  parts.design.only = parts.design.teachers;
  const auto fitting = Fitting::of(spec, parts.design, *parts.others, workers);
  const std::shared_ptr<const ModelState> model = fitting->model(fitting->maximum);
  const Use use{.groups = Groups::own,
                .response = true,
                .unseen = unseen_of(options.unseen, Unseen::pooled),
                .tally = &fold.unseen};
  fold.card =
      score_rows(*fitting, *model, model->design.apply(*parts.held, workers, use, parts.inside),
                 fold.rows, options.predictions);
  if (options.predictions && model->family->traits().support.type == Support::Type::classes)
    fold.classes = classes_of(*model);
}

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
  notes.append_range(notes_on_externals(spec));
  return notes;
}

}  // namespace

HeldOut::HeldOut(const Study& study, const ValidateOptions& options)
    : group(options.group.empty() ? study.model().spec.cluster : options.group) {
  unseen_of(options.unseen, Unseen::pooled);  // refuses a wrong one before any work
  const Dealer dealer(study.data(), study.fitting().learnt, study.fitting().view.pass,
                      options.folds, group, options.seed);
  for (Fold& fold : dealer.deal()) folds.push_back({std::move(fold)});
  study.workers().begin("Validating", folds.size());
  study.share(folds.size(), [&](std::size_t number, Workers& workers) {
    const auto placed = [&](const Error& error) {
      return fmt::format("With fold {} of {} held out: {}", number + 1, folds.size(), error.what());
    };
    try {
      score_fold(study, options, dealer.without(folds[number]), folds[number], workers);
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
