#pragma once

// The sentences that say what a term or a coefficient means.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "advice/scale.h"
#include "analysis/settings.h"

namespace linkfit {

/// `Pclass` for `factor(Pclass)`.
std::string plain_name(const Outline::Variable& variable);

/// A quantity's words for the end of a sentence.
std::string without_comma(std::string words);

class Meanings {
 public:
  Meanings(const Study& study, const Inputs& inputs);

  [[nodiscard]] const Outline& outline() const { return outline_; }
  /// Of a term of the main formula.
  [[nodiscard]] std::string of_term(const Outline::Term& term) const;
  /// Its interval reaches `multiple` errors from the estimate.
  [[nodiscard]] std::string of_column(int column, double estimate, double error,
                                      double multiple) const;

 private:
  /// One way in which a row differs from those that a coefficient compares it with.
  struct Change {
    std::string words;  ///< "Sex male instead of female", "each unit more of Age"
    double size = 1;    ///< in units of the column
  };
  /// What a column is 1 for, or grows with.
  struct Reading {
    std::vector<Change> changes;
    std::set<int> changed{};                ///< their variables
    std::vector<std::string> conditions{};  ///< "Sex is male"
    std::string obscure{};                  ///< why it can't be read alone, if so
  };

  [[nodiscard]] const std::vector<Outline::Term>& terms_of(int column) const;
  [[nodiscard]] const Outline::Term* term_of(int column) const;
  [[nodiscard]] Reading read(int column) const;
  [[nodiscard]] Change step_of(const Outline::Variable& variable) const;
  [[nodiscard]] std::string at_reference(int variable) const;
  [[nodiscard]] std::optional<int> aliased_cell(int column) const;
  [[nodiscard]] bool is_estimable(int column) const;
  [[nodiscard]] std::set<int> partners_of(int column, const Reading& reading) const;
  [[nodiscard]] std::string of_baseline(int column, Reading reading, double estimate, double error,
                                        double multiple) const;
  [[nodiscard]] std::string interval(double lower, double upper) const;

  const Study& study_;
  const Inputs& inputs_;
  Outline outline_;
};

}  // namespace linkfit
