#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/fitting.h"

namespace linkfit {

/// A fitted model with its rows: what every analysis starts from. Copies share it all, and the
/// data must outlive them.
class Study {
 public:
  Study(const Spec& spec, const Source& data, const Control& control)
      : Study(spec, design_spec(spec), data, control) {}
  /// `design` stands in for the spec's own.
  Study(const Spec& spec, const DesignSpec& design, const Source& data, const Control& control)
      : Study(spec, design, data, control, false) {}

  /// For work that needs nothing but the model's predictions. The constructors refuse a penalty.
  static Study of_predictions(const Spec& spec, const Source& data, const Control& control) {
    return {spec, design_spec(spec), data, control, true};
  }

  /// The classic GLM that the model is once its plain parameters are held at their estimates, as
  /// negbin is at a known theta. Any other model stays as it is.
  [[nodiscard]] Study as_glm() const;

  /// The study of `by_likelihood` of its spec, which is mostly this one.
  [[nodiscard]] Study by_likelihood() const;

  [[nodiscard]] const Source& data() const { return *data_; }
  [[nodiscard]] Workers& workers() const { return *workers_; }
  [[nodiscard]] Fitting& fitting() const { return *fitting_; }
  [[nodiscard]] const Problem& problem() const { return fitting_->view.problem; }
  [[nodiscard]] const Shape& shape() const { return fitting_->view.shape; }
  [[nodiscard]] const Family& family() const { return *fitting_->view.family; }
  /// Its covariance is the likelihood's own, whatever errors the model reports.
  [[nodiscard]] Maximum& maximum() const { return fitting_->maximum; }
  [[nodiscard]] const ModelState& model() const { return *model_; }
  [[nodiscard]] Model as_model() const { return Model(model_); }
  [[nodiscard]] const Estimates& estimates() const { return model_->estimates; }
  [[nodiscard]] bool is_mixed() const { return fitting_->mixed != nullptr; }

  /// A result that so far only describes the model and repeats its notes.
  [[nodiscard]] Result result() const { return result_; }

  /// Runs tasks that each make passes over the rows, with the workers that they are to use. Tasks
  /// on small data go side by side; on large data each has all the threads in turn.
  void share(std::size_t count, const std::function<void(std::size_t, Workers&)>& work) const;
  /// The same for refits on the rows as they are, each a step of the work called `name`.
  void refit_each(std::string_view name, std::size_t count,
                  const std::function<void(std::size_t, const Problem&)>& work) const;

 private:
  Study(const Spec& spec, const DesignSpec& design, const Source& data, const Control& control,
        bool takes_penalty);

  const Source* data_;
  Control control_;
  std::shared_ptr<Workers> workers_;
  std::shared_ptr<Fitting> fitting_;
  std::shared_ptr<const ModelState> model_;
  Result result_;
};

/// The spec with the errors of its likelihood and without REML, as likelihoods are compared. It
/// goes with the original's design, which has the same rows.
Spec by_likelihood(Spec spec);

/// Refuses a quasi family. `what` is that which needs a likelihood, and `instead` the remedy.
void require_likelihood(const Family& family, std::string_view what, std::string_view instead);

/// Refuses a model with random effects. `what` is that which cannot take them, and `instead` the
/// remedy.
void require_fixed(const Study& study, std::string_view what, std::string_view instead);

/// Takes out the notes that doubt the family's variance, for a method that doesn't rest on it.
void drop_dispersion_notes(Result& result);

/// The key of a table about one part of the model: `table`, `zero_table` and so on.
std::string key_for(Predictor::Role role, std::string_view key);

/// Refuses a number of random draws that is out of range.
void check_draws(int draws, int least);

}  // namespace linkfit
