#pragma once

// A model at its maximum with its rows still at hand: what `fit` reports on, and analyses start
// from.

#include <memory>
#include <optional>

#include "mixed/mixed.h"
#include "model/response.h"
#include "model/state.h"
#include "pass/pass.h"
#include "solve/maximise.h"

namespace linkfit {

/// The formulas and columns of a spec. Refuses options that don't go together.
DesignSpec design_spec(const Spec& spec);

/// What a family is made from besides the spec and the design, for a partition to make it too.
struct FamilyRecipe {
  double power = kUndefined;
  Point held{};  ///< if it has a basis, `family_given_parameters` at this maximum
};

class RemotePass;

/// The rows, as one family sees them. The design and the workers must outlive it.
struct View {
  /// Rows on a cluster are refused without the family's `recipe`.
  View(const Spec& spec, const LearntDesign& learnt, FamilyPtr own, Workers& workers,
       const std::optional<FamilyRecipe>& recipe = {});
  View(const View&) = delete;
  View& operator=(const View&) = delete;

  /// Refuses rows other than those that the model was fitted to.
  void require_rows_of(const ModelState& model) const;

  FamilyPtr family;
  Shape shape;
  ResponseCoding coding;
  Pass pass;
  std::shared_ptr<RemotePass> remote;  ///< stands in for the pass, if the rows are on a cluster
  ResponseSummary response;
  Problem problem;
};

/// The source and the workers must outlive it.
struct Fitting {
  /// Throws `InputError` or `FitError`.
  static std::unique_ptr<Fitting> of(const Spec& spec, const DesignSpec& design, const Source& data,
                                     Workers& workers);
  Fitting(Spec own_spec, LearntDesign own_design, Workers& workers);
  /// The same rows under the other's `family_given_parameters`.
  Fitting(const Fitting& other, FamilyPtr family);

  /// `own` is the maximum, or a copy of it where the fitting is still needed.
  std::shared_ptr<ModelState> model(Maximum own);

  /// Shows each block of rows with its predictors at the point, in order and on this thread.
  void in_order(const Point& point, const std::function<void(Block&)>& use) const;

  Spec spec;
  LearntDesign learnt;
  Workers& workers;
  double power;     ///< tweedie's, given or estimated
  View view;        ///< its pass has the fitted random effects in the predictors
  Maximum maximum;  ///< under a penalty, only its point

  std::unique_ptr<const mixed::MixedProblem> mixed;  ///< null without random effects
  mixed::MixedMaximum integrated;
  /// For `Problem::mixed`.
  [[nodiscard]] std::function<Maximum(const Refit&)> refitter(Workers& own) const;

 private:
  void integrate();
  void penalise(std::optional<double> lambda);
  std::shared_ptr<ModelState> penalised_;
  std::function<Maximum(const Refit&)> refitter_;
};

}  // namespace linkfit
