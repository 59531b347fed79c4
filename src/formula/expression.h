#pragma once

// Expressions bound to columns, and their evaluation a block at a time.
//
// Every value is a double: a number, 0 or 1 for a logical, or for text the number of a word in
// the design's `Words`. So comparing and choosing are the same for all three.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/sql.h"
#include "formula/arithmetic.h"
#include "formula/reader.h"
#include "formula/tables.h"
#include "linkfit/table.h"

namespace linkfit::formula {

class Sample;
using sql::Sql;

/// What a transform takes from the data of the fit, and a saved model keeps.
struct Learnt {
  std::vector<double> numbers{};
  Labels labels{};
};

/// A function of one column that has settings, such as a spline basis.
class Transform {
 public:
  virtual ~Transform() = default;

  /// Writes column j to `out + j * stride`.
  virtual void apply(const double* x, std::size_t count, double* out, std::size_t stride,
                     const Words& words) const = 0;
  [[nodiscard]] virtual int width() const { return 1; }
  /// If the result is text: its keys, in the order of the levels.
  [[nodiscard]] virtual std::vector<double> level_order() const { return {}; }

  /// Each column in SQL, for an argument of that kind. There, text is itself and not a number.
  [[nodiscard]] virtual std::vector<Sql> in_sql(const Sql& x, Kind kind,
                                                const Words& words) const = 0;
  /// Whether `sum_in_sql` gives a weighted sum of the columns, which is as short as one of them.
  [[nodiscard]] virtual bool sums_in_sql() const { return false; }
  [[nodiscard]] virtual Sql sum_in_sql(const Sql& x, std::span<const double> /*weights*/) const {
    return x;
  }

  /// Whether it gives a level also to values that the data of the fit did not have.
  [[nodiscard]] virtual bool takes_unseen() const { return false; }
  [[nodiscard]] virtual bool has_seen(double /*x*/, const Words& /*words*/) const { return true; }
  [[nodiscard]] virtual Sql has_seen_in_sql(const Sql& /*x*/) const { return 1; }

  [[nodiscard]] virtual bool learns() const { return false; }
  [[nodiscard]] virtual Learnt learn(const Sample& /*x*/) const { return {}; }
  /// Gets ready to apply `learnt`, which may be from a damaged file: false if it cannot be right.
  [[nodiscard]] virtual bool prepare(Words& /*words*/) { return true; }

  std::string name;  ///< the call as R prints it
  Learnt learnt;
};

struct Expression {
  enum class Op : std::uint8_t {
    constant,   ///< `values`
    input,      ///< the column `input`
    compared,   ///< the same, by its dictionary's `compared_keys`
    map,        ///< `kernels[0]` of the argument
    fold,       ///< the arguments, joined from the left by `kernels`
    choose,     ///< ifelse
    transform,  ///< of the argument's value in the same row
    summary,    ///< the one number that `transform` learnt from the argument
    basis,      ///< a transform that may give several columns, and so stands alone
    columns,    ///< the arguments side by side, which also stand alone
  };
  Op op = Op::constant;
  Kind kind = Kind::number;
  bool declared_factor = false;  ///< by `factor()` or `cut()`
  int input = -1;
  std::vector<double> values{};
  std::vector<Expression> arguments{};
  std::vector<Kernel> kernels{};
  std::shared_ptr<Transform> transform{};
  /// The levels that `relevel` moves to the front in turn: labels, or positions from 1.
  std::vector<std::variant<std::string, int>> references{};

  [[nodiscard]] bool is_factor() const { return kind != Kind::number || declared_factor; }
  [[nodiscard]] bool takes_unseen() const { return transform && transform->takes_unseen(); }
  [[nodiscard]] int width() const {
    if (op == Op::columns) return static_cast<int>(arguments.size());
    return op == Op::basis ? transform->width() : 1;
  }
};

/// The inputs whose values in a row decide the expression's, in rising order.
std::vector<int> inputs_of(const Expression& expression);

/// One thread's means of evaluation.
class Evaluator {
 public:
  /// Room for a block's values, lent until the end of the scope.
  class Buffer {
   public:
    explicit Buffer(Evaluator& owner);
    ~Buffer() { --owner_.lent_; }
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    [[nodiscard]] double* data() const { return data_; }

   private:
    Evaluator& owner_;
    double* data_;
  };

  /// The block's values: in the column itself where they can be, and otherwise in `out`. A basis
  /// puts its further columns `stride` apart.
  const double* evaluate(const Expression& expression, const Block& block, double* out,
                         std::size_t stride = 0);

 private:
  void fold(const Expression& expression, const Block& block, double* out);
  void choose(const Expression& expression, const Block& block, double* out);

  std::vector<std::shared_ptr<double>> buffers_;
  std::size_t lent_ = 0;
};

}  // namespace linkfit::formula
