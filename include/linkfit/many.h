#pragma once

// One model for each group of rows, or for each of many responses.

#include <optional>
#include <string>
#include <vector>

#include "linkfit/model.h"

namespace linkfit {

/// One of the two.
struct ManyOptions {
  std::string by{};  ///< a column whose levels part the rows
  /// Columns to take in turn as the response of a formula that has none, as in `~ dose`. A `*` in a
  /// name stands for any text.
  std::vector<std::string> responses{};
};

struct Models {
  struct Member {
    std::string name;  ///< of its group, or of its response
    /// The columns that it was fitted to. A group's are a copy, and a response's are views of the
    /// source.
    Table data;
    std::optional<Model> model{};
    std::string error{};  ///< why it has no model
  };

  /// The table `fits`, and each table of `Model::summary` with all the members' rows. The
  /// coefficients' `p_adjusted` holds the false discovery rate among the members, term by term. The
  /// parts are the members' own summaries.
  [[nodiscard]] Result summary(const SummaryOptions& options = {},
                               const Control& control = {}) const;
  /// The same without the parts, which take most of its memory and show only in JSON.
  [[nodiscard]] Result overview(const SummaryOptions& options = {},
                                const Control& control = {}) const;

  std::string key;              ///< `group` or `response`
  std::vector<Member> members;  ///< in the order of the levels, or of the columns
  std::vector<Note> notes{};
};

/// Fits the members side by side. One that fails keeps its error, which is thrown only if all fail.
Models fit_many(const Spec& spec, const Source& data, const ManyOptions& options,
                const Control& control = {});

/// As for `fit`.
std::vector<std::string> columns_used(const Spec& spec, const ManyOptions& options,
                                      const std::vector<std::string>& available);

}  // namespace linkfit
