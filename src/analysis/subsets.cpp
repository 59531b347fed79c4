#include "analysis/subsets.h"

#include <algorithm>

#include "linkfit/error.h"
#include "solve/refit.h"

namespace linkfit {

Subsets::Subsets(const Study& study)
    : study_(study),
      terms_(study.model().design.outline().terms[0]),
      submodels_(study),
      log_likelihood_(study) {
  for (const Outline::Term& term : terms_) {
    std::vector<bool> rest = study.maximum().identified;
    set_term(study.shape(), 0, term, false, rest);
    least_parameters_.push_back(study.maximum().rank() -
                                static_cast<double>(std::ranges::count(rest, true)));
  }
}

Subset Subsets::without(Subset subset, std::size_t term) const {
  for (std::size_t other = 0; other < terms_.size(); ++other) {
    if (other == term || terms_[other].contains(terms_[term])) subset[other] = false;
  }
  return subset;
}

Subset Subsets::with(Subset subset, std::size_t term) const {
  for (std::size_t other = 0; other < terms_.size(); ++other) {
    if (other == term || terms_[term].contains(terms_[other])) subset[other] = true;
  }
  return subset;
}

void Subsets::fit(const std::vector<Subset>& subsets) {
  std::vector<std::pair<const Subset, Fit>*> tasks;
  for (const Subset& subset : subsets) {
    if (const auto [entry, fresh] = fits_.try_emplace(subset); fresh) tasks.push_back(&*entry);
  }
  study_.share(tasks.size(), [&](std::size_t task, Workers& workers) {
    try {
      tasks[task]->second = fit_one(tasks[task]->first, workers);
    } catch (const FitError&) {
      tasks[task]->second = {};
    }
    workers.advance();
  });
}

Subsets::Fit Subsets::fit_one(const Subset& subset, Workers& workers) const {
  const auto fit_with = [&](const Shape& shape, const auto& maximise) {
    Pass pass(study_.fitting().learnt.frames, shape, study_.family(),
              study_.fitting().view.coding.value_of_level, workers);
    const Problem problem{pass, shape, study_.family(), study_.problem().response,
                          study_.problem().rows};
    const Maximum maximum = maximise(problem);
    return Fit{log_likelihood_.of(problem, maximum.sums.value),
               study_.estimates().parameters - study_.maximum().rank() + maximum.rank()};
  };
  const Shape& whole = study_.shape();
  std::vector<bool> in_use(whole.size(), true);
  for (std::size_t term = 0; term < terms_.size(); ++term)
    set_term(whole, 0, terms_[term], subset[term], in_use);

  // Without some terms, a factor in another may need a column for its first level.
  if (!whole.layout->levels.empty()) {
    PredictorLayout columns = study_.model().design.columns_with(subset);
    if (std::ssize(columns.column_names) !=
        std::count(in_use.begin(), in_use.begin() + whole.predictors[0].size(), true)) {
      Layout layout = *whole.layout;
      layout.predictors[0] = std::move(columns);
      const Shape shape(layout, study_.family());
      return fit_with(shape, [&](const Problem& problem) {
        return refit(problem, {.in_use = std::vector<bool>(shape.size(), true)});
      });
    }
  }
  return fit_with(whole, [&](const Problem& problem) { return submodels_.fit(problem, in_use); });
}

}  // namespace linkfit
