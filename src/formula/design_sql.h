#pragma once

// A design's variables and columns in SQL.

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/sql.h"
#include "formula/plan.h"

namespace linkfit::formula {

/// In arithmetic_sql.cpp.
Sql kernel_in_sql(Kernel kernel, const Sql& a, const Sql& b);

class DesignSql {
 public:
  /// Refuses a variable that the database cannot compute.
  DesignSql(const Design& design, Use use);

  /// The sum of weight * (column - centre). With `strict`, the caller's result is NULL wherever
  /// this is, and so `complete` need not test its variables again.
  Sql combination(const PredictorLayout& layout, std::span<const double> weights,
                  std::span<const double> centres = {}, bool strict = false);
  Sql offset(const PredictorLayout& layout, bool strict);
  /// A value for each group that has one of the rising `keys`, and 0 for the others. A key counts
  /// the combinations of the factors' levels, the last varying fastest.
  [[nodiscard]] Sql by_group(std::span<const int> factors, std::span<const std::int64_t> keys,
                             std::span<const double> values) const;
  /// Whether the row has all the variables that no strict sum has.
  [[nodiscard]] Sql complete() const;

 private:
  /// One of the plan's variables, if prediction reads it.
  struct Written {
    const Variable* variable = nullptr;
    std::vector<Sql> columns{};
    std::optional<Sql> argument{};  ///< of a basis
    std::optional<LevelsSql> levels{};
    bool tested = false;
  };
  /// Groups of columns that differ only in which column of one spline or contrast they take.
  struct Bundle {
    std::vector<int> numbers;
    std::vector<int> factors;
    Written* merged = nullptr;
    std::vector<std::pair<int, const ColumnGroup*>> groups{};
  };

  Written write(const Variable& variable);
  Sql value(const Expression& expression);
  [[nodiscard]] Written& owner_of(int number);
  Sql number(int index, bool strict);
  std::vector<Bundle> bundles_of(const PredictorLayout& layout);
  Sql by_level(Written& factor, const std::vector<Sql>& values, bool strict);
  Sql by_cell(std::span<const int> factors, std::size_t first, bool strict,
              const std::function<Sql(std::size_t)>& of_cell);

  const Plan& plan_;
  Unseen unseen_;
  std::vector<std::optional<Sql>> inputs_;
  std::vector<Written> written_;
  std::vector<int> of_number_;  ///< places in `written_`
  std::vector<int> of_factor_;
  std::map<std::pair<int, bool>, Sql> scores_;
};

}  // namespace linkfit::formula
