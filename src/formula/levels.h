#pragma once

// From the values that a factor takes to its levels, and from any later value to its level.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "formula/expression.h"
#include "formula/reader.h"
#include "formula/tables.h"

namespace linkfit::formula {

/// A value of an expression as a label.
std::string label_of(double key, Kind kind, const Words& words);

/// Only what decides how the factor's values are matched with labels. Case is never ignored.
inline Expression declared_like(const Expression& factor) {
  return {.op = factor.op, .kind = factor.kind, .declared_factor = true};
}

Sql literal_of(double key, Kind kind, const Words& words);

/// The keys in the order that the factor prescribes, which may hold unused ones. Empty if its
/// levels are to be sorted.
std::vector<double> prescribed_order(const Expression& factor, const Reader& reader);

/// The levels of the factor `name`, which takes the values `keys`, given in rising order.
Labels arrange_levels(std::string_view name, const Expression& factor, std::vector<double> keys,
                      const Reader& reader, bool is_response);

class LevelIndex {
 public:
  /// False if the labels cannot be the levels of such a factor.
  [[nodiscard]] bool assign(const Labels& labels, const Expression& factor, bool is_response,
                            Words& words);
  /// -1 if the value has no level.
  [[nodiscard]] int find(double key, const Words& words) const {
    const int level = level_of_key_.find(key);
    return level >= 0 ? level : find_by_label(key, words);
  }
  /// Makes `find` quick for values that match a level only by their label.
  void remember(std::span<const double> keys, const Words& words);

 private:
  [[nodiscard]] int find_by_label(double key, const Words& words) const;

  Kind kind_ = Kind::text;
  KeyMap level_of_key_;
  std::unordered_map<std::u32string, int> level_of_folded_;  ///< empty unless case is ignored
};

/// The same in SQL, for the factor's value `x`.
class LevelsSql {
 public:
  /// The labels must outlive it.
  LevelsSql(const Sql& x, const Labels& labels, const Expression& factor);

  /// The value that goes with the row's level, of those that are listed.
  [[nodiscard]] Sql look_up(const std::vector<std::pair<int, Sql>>& values,
                            std::optional<Sql> otherwise = {}) const;
  [[nodiscard]] Sql is_known() const;
  [[nodiscard]] Sql is_present() const { return sql::is_present(x_); }

 private:
  [[nodiscard]] Sql key(int level) const;

  const Labels* labels_;
  Kind kind_;
  bool any_case_;
  bool exact_;  ///< otherwise a number has the level that it prints as, to 15 digits
  Sql x_;
};

}  // namespace linkfit::formula
