#pragma once

// Data as linkfit sees it: typed views over the caller's memory, in batches of rows.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

struct ArrowArrayStream;

namespace linkfit {

/// What a column means.
enum class Kind : std::uint8_t {
  number,   ///< NaN is missing
  logical,  ///< integers 0 and 1; a negative one is missing
  text,     ///< integer codes into the column's labels; a negative one is missing
};

/// How a column's values lie in memory.
enum class Storage : std::uint8_t {
  float64,
  float32,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64
};

template <class T>
  requires std::integral<T> || std::same_as<T, float> || std::same_as<T, double>
constexpr Storage storage_of() {
  using enum Storage;
  if (std::is_floating_point_v<T>) return sizeof(T) == 8 ? float64 : float32;
  constexpr bool sign = std::is_signed_v<T>;
  if (sizeof(T) == 1) return sign ? int8 : uint8;
  if (sizeof(T) == 2) return sign ? int16 : uint16;
  if (sizeof(T) == 4) return sign ? int32 : uint32;
  return sign ? int64 : uint64;
}

/// What holds for a column in every batch.
struct Field {
  std::string name{};
  Kind kind = Kind::number;
  /// Text only: the labels are in the order of the levels. Otherwise levels are sorted.
  bool ordered = false;
  /// Why this text is probably not a set of categories (dates, numbers with a slip among them).
  /// A model that uses the column outside `factor()` is refused with this message.
  std::string doubt{};
};

using Labels = std::vector<std::string>;
/// The label of a code that no row has and that is no level, such as 0 where codes count from 1.
inline constexpr const char* kNoLevel = "\x01";

/// One column of one batch. It owns nothing but its labels.
struct Column {
  Storage storage = Storage::float64;
  const void* values = nullptr;
  /// Arrow's bitmap, if any: row i is missing where bit `validity_offset + i` is 0.
  const std::uint8_t* validity = nullptr;
  std::size_t validity_offset = 0;
  /// Text only. Batches may have different labels.
  std::shared_ptr<const Labels> labels{};
  /// Numbers only: how many values lie from one row's to the next, as in a matrix kept by rows.
  std::size_t stride = 1;
  /// Numbers only, without a bitmap or stride: if set, the column is sparse. It is 0 but in these
  /// `entries` rows, which rise, and `values` has one for each.
  const std::int32_t* entry_rows = nullptr;
  std::size_t entries = 0;
};

/// Consecutive rows, with a column for each field.
struct Batch {
  std::size_t rows = 0;
  std::vector<Column> columns{};
  /// Whatever keeps the columns' memory alive; empty where the caller does.
  std::vector<std::shared_ptr<const void>> owners{};
  /// Set if the columns lie in a file. Gives back the memory that reading them has taken.
  std::function<void()> release{};
};

/// Rows that can be read any number of times, always in the same order.
class Source {
 public:
  virtual ~Source() = default;
  [[nodiscard]] virtual const std::vector<Field>& fields() const = 0;
  /// Shows every batch in turn, from the first.
  virtual void scan(const std::function<void(const Batch&)>& visit) const = 0;
  /// All the batches, if they are in memory together. Otherwise only one is held at a time.
  [[nodiscard]] virtual const std::vector<Batch>* resident() const { return nullptr; }
  /// It was too large for the memory that it was allowed; see `Spill`.
  [[nodiscard]] virtual bool is_spilled() const { return false; }
};

/// A source in memory, or in the file of a `Spill`. Columns given as spans are not copied and must
/// outlive the table.
///
///     Table data;
///     data.add("dose", std::span(doses)).add_text("sex", {"f", "m", "m"});
class Table final : public Source {
 public:
  Table() = default;
  Table(std::vector<Field> fields, std::vector<Batch> batches);

  /// Views numbers of any arithmetic type. `bool` gives a logical column.
  template <class T, std::size_t N>
  Table& add(std::string name, std::span<T, N> values) {
    using Value = std::remove_const_t<T>;
    const Kind kind = std::same_as<Value, bool> ? Kind::logical : Kind::number;
    return append({std::move(name), kind}, {storage_of<Value>(), values.data()}, values.size());
  }
  /// Keeps numbers.
  Table& add(std::string name, std::vector<double> values);
  /// Views a column of `rows` numbers that are 0 but at the rising places `at`.
  Table& add_sparse(std::string name, std::size_t rows, std::span<const std::int32_t> at,
                    std::span<const double> values, std::shared_ptr<const void> owner = nullptr);
  /// Views a factor's codes. The first level that occurs in `levels` is the reference.
  template <std::integral T, std::size_t N>
  Table& add_factor(std::string name, std::span<T, N> codes, Labels levels) {
    Column column{storage_of<std::remove_const_t<T>>(), codes.data()};
    column.labels = std::make_shared<const Labels>(std::move(levels));
    return append({std::move(name), Kind::text, true}, std::move(column), codes.size());
  }
  /// Encodes text. Its levels are sorted.
  Table& add_text(std::string name, const std::vector<std::optional<std::string>>& values);

  /// Any column. `owner`, if there is one, is kept as long as the table.
  Table& append(Field field, Column column, std::size_t rows,
                std::shared_ptr<const void> owner = nullptr);

  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] const std::vector<Field>& fields() const override { return fields_; }
  void scan(const std::function<void(const Batch&)>& visit) const override;
  [[nodiscard]] const std::vector<Batch>* resident() const override {
    return spilled_ ? nullptr : &batches_;
  }
  [[nodiscard]] bool is_spilled() const override { return spilled_; }
  [[nodiscard]] const std::vector<Batch>& batches() const { return batches_; }

 private:
  std::vector<Field> fields_;
  std::vector<Batch> batches_;
  bool spilled_ = false;
};

/// Drains and releases a stream of the Arrow C interface. Numbers and dictionary codes are viewed
/// where they lie.
Table from_arrow(ArrowArrayStream* stream);

}  // namespace linkfit
