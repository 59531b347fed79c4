#pragma once

#include <map>
#include <vector>

#include "analysis/submodels.h"

namespace linkfit {

/// Which of the main formula's terms are in a model.
using Subset = std::vector<bool>;

/// The models of subsets of a study's terms, each fitted once.
class Subsets {
 public:
  struct Fit {
    double log_lik = kUndefined;  ///< NaN if there is no fit to trust
    double parameters = kUndefined;
  };

  explicit Subsets(const Study& study);

  [[nodiscard]] const std::vector<Outline::Term>& terms() const { return terms_; }
  /// Dropping a term drops those that contain it, and adding one adds those that it contains.
  [[nodiscard]] Subset without(Subset subset, std::size_t term) const;
  [[nodiscard]] Subset with(Subset subset, std::size_t term) const;
  /// A model has at least the sum of these for its terms, and those of no term.
  [[nodiscard]] double least_parameters(std::size_t term) const { return least_parameters_[term]; }

  /// Fits, side by side, those that are new.
  void fit(const std::vector<Subset>& subsets);
  [[nodiscard]] const std::map<Subset, Fit>& fits() const { return fits_; }

 private:
  [[nodiscard]] Fit fit_one(const Subset& subset, Workers& workers) const;

  const Study& study_;
  std::vector<Outline::Term> terms_;
  std::vector<double> least_parameters_;
  Submodels submodels_;
  LogLikelihood log_likelihood_;
  std::map<Subset, Fit> fits_;
};

}  // namespace linkfit
