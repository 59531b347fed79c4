#pragma once

// A spec's formulas, parsed and expanded, before any column's kind is known.

#include <span>
#include <vector>

#include "formula/compiler.h"
#include "formula/design.h"
#include "formula/terms.h"

namespace linkfit::formula {

class Formulas {
 public:
  /// `.` stands for `saved_dot`, or without that for the fields that have no other part.
  Formulas(const DesignSpec& spec, const FieldIndex& fields, const Labels* saved_dot);

  [[nodiscard]] std::size_t size() const { return parsed_.size(); }
  [[nodiscard]] const Syntax& response() const { return *parsed_[0].left; }
  [[nodiscard]] const std::vector<Syntax>& dot() const { return dot_; }
  Terms terms(std::size_t formula);
  /// What stands after the main formula's `|`, if it has one outside brackets.
  [[nodiscard]] const Syntax* absorbed() const;

 private:
  std::span<const Syntax> expand_dot();

  const DesignSpec& spec_;
  const FieldIndex& fields_;
  const Labels* saved_dot_;
  std::vector<Formula> parsed_;
  std::vector<Syntax> dot_;
};

template <class Visit>
void for_each_name(const Syntax& syntax, const Visit& visit) {
  if (syntax.form == Syntax::Form::name) visit(syntax);
  for (const Syntax& part : syntax.parts) for_each_name(part, visit);
}

/// Null unless the syntax is a name that the host has evaluated.
const External* external_named(const DesignSpec& spec, const Syntax& syntax);

/// One side of a random term's bar.
Terms expand_side(const Syntax& side);

}  // namespace linkfit::formula
