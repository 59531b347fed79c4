#pragma once

// What a design hands to the pass: the shape of the model's columns, and batches of data in the
// form that shape refers to. No model matrix is ever built.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "linkfit/table.h"

namespace linkfit {

/// Columns of one term, of which at most one is not zero in any row. Its value is the product of
/// `numbers` (1 if there are none), and the row's levels of `factors` say which column it is.
///
/// `x` is one group of one column, `g` and `g:x` are one group each, and `g:poly(x, 2)` is two.
struct ColumnGroup {
  std::vector<int> numbers;  ///< indices into `Frame::numbers`; -1 - i is `Layout::scores[i]`
  std::vector<int> factors;  ///< indices into `Frame::factors`
  /// The column for each combination of levels, the first factor varying fastest, or -1 where the
  /// contrasts leave it out. Without factors there is one cell.
  std::vector<int> column_of_cell;
};

/// The columns of one formula's right-hand side, in R's order and under R's names.
struct PredictorLayout {
  std::vector<std::string> column_names;
  std::vector<ColumnGroup> groups;
  std::vector<int> offsets;  ///< indices into `Frame::numbers`, to be added up
  bool intercept = false;    ///< column 0 is `(Intercept)`
  /// How many leading columns add up to 1 in every row: the intercept, or all the cells of a first
  /// term that holds only factors. 0 if the layout starts with neither.
  int constant_columns = 0;
  std::vector<int> term_ends{};  ///< for each term, the column after its last
  /// How many leading columns are fitted but not reported: with absorbed factors, the intercept and
  /// then a group for each of `Layout::absorbed`. The terms follow those.
  int hidden = 0;

  /// The column where the terms start.
  [[nodiscard]] int first_term() const { return hidden == 0 && intercept ? 1 : hidden; }
};

/// A factor in one batch: the level of a row is `level_of_code[code]`. In a row that is kept, the
/// code is in range and has a level. Without that list, the codes are the levels.
struct FactorColumn {
  Column codes;
  std::vector<std::int32_t> level_of_code;
};

/// One batch, evaluated: plain columns are viewed where they lie and transforms are computed.
struct Frame {
  std::size_t rows = 0;
  std::size_t first_row = 0;  ///< rows of the source before this batch
  std::vector<Column> numbers;
  std::vector<FactorColumn> factors;
  /// 0 for each row that is left out and 1 for the others. Empty if none is left out.
  std::vector<std::uint8_t> keep;
  std::vector<std::shared_ptr<const void>> owners;
};

/// Where a frame has the left-hand side and the weights: indices into `Frame::numbers` unless
/// said otherwise, or -1.
struct ResponseLayout {
  enum class Form : std::uint8_t {
    none,      ///< a design for prediction
    number,    ///< `first`
    factor,    ///< `first` indexes `Frame::factors`: text, logical or `factor(y)`
    pair,      ///< `cbind(first, second)`
    survival,  ///< `Surv(first, second)`, where `second` is 1 for an event and 0 if censored
  };
  Form form = Form::none;
  std::string name;           ///< the left-hand side as R prints it
  bool alphabetical = false;  ///< a factor whose levels nobody put in order
  int first = -1;
  int second = -1;
  int weights = -1;
  int freq = -1;
  int cluster = -1;  ///< a number that is equal in the rows of one cluster
};

/// A number for each level of a factor: one column of a contrast other than treatment's.
struct Scores {
  int factor;
  std::vector<double> of_level;
};

/// What parts the rows into groups: a factor, or the combinations of several. In new data, a level
/// that was not fitted is a negative number, the same in each of its rows.
struct Grouping {
  std::string name;
  std::vector<int> factors;  ///< indices into `Frame::factors`
};

/// `(columns | grouping)`: coefficients that each group draws from a normal distribution.
struct RandomTerm {
  int formula;
  int grouping;
  bool correlated;
  PredictorLayout columns{};
};

struct Layout {
  std::vector<PredictorLayout> predictors;  ///< one for each formula, the main one first
  ResponseLayout response;
  std::vector<Labels> levels;  ///< of each of `Frame::factors`
  int numbers = 0;             ///< the size of `Frame::numbers`
  std::vector<Scores> scores{};
  std::vector<Grouping> groupings{};
  std::vector<RandomTerm> random{};
  std::vector<Grouping> absorbed{};  ///< what stands after the main formula's `|`
};

}  // namespace linkfit
