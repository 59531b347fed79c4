// Tables from Arrow's C stream interface. A type is known by its format string.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>
#include <unordered_map>

#include "base/buffer.h"
#include "base/errors.h"
#include "linkfit/arrow_abi.h"
#include "linkfit/spill.h"
#include "linkfit/table.h"
#include "table/dates.h"
#include "table/read.h"

namespace linkfit {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// One of the interface's structs, released at the end of its life.
template <class Struct>
struct Owned {
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (value.release != nullptr) value.release(&value);
  }
  Struct value{};
};

/// The rows of an array that belong to a batch.
struct Slice {
  const ArrowArray& array;
  std::size_t first;  ///< in the array's buffers
  std::size_t rows;

  template <class T>
  [[nodiscard]] const T* buffer(std::size_t index) const {
    return static_cast<const T*>(array.buffers[index]);
  }
  [[nodiscard]] const std::uint8_t* validity() const {
    return array.null_count == 0 ? nullptr : buffer<std::uint8_t>(0);
  }
  [[nodiscard]] bool bit(const std::uint8_t* bits, std::size_t row) const {
    return ((bits[(first + row) / 8] >> ((first + row) % 8)) & 1) != 0;
  }
  [[nodiscard]] bool valid(std::size_t row) const {
    return validity() == nullptr || bit(validity(), row);
  }
  template <class T>
  [[nodiscard]] T value(std::size_t row) const {
    T result;
    std::memcpy(&result, buffer<char>(1) + ((first + row) * sizeof(T)), sizeof(T));
    return result;
  }
};

std::optional<Storage> plain_storage(std::string_view format) {
  constexpr std::string_view kFormats = "gfcsilCSIL";  // in the order of `Storage`
  const std::size_t at = format.size() == 1 ? kFormats.find(format[0]) : std::string_view::npos;
  if (at == std::string_view::npos) return std::nullopt;
  return static_cast<Storage>(at);
}

bool is_string(std::string_view format) { return format == "u" || format == "U" || format == "vu"; }

/// Dates, times of day, timestamps and durations.
bool is_moment(std::string_view format) {
  return format.size() >= 3 && format[0] == 't' && format[1] != 'i';
}

/// Nothing for a type that no model can use.
std::optional<Kind> kind_of(std::string_view format) {
  if (format == "b") return Kind::logical;
  if (is_string(format) || is_moment(format)) return Kind::text;
  if (plain_storage(format) || format == "e" || format == "n" || format.starts_with("d:")) {
    return Kind::number;
  }
  return std::nullopt;
}

Column view(const Slice& slice, Storage storage) {
  Column column{storage, slice.buffer<void>(1), slice.validity(), slice.first};
  column.values =
      with_values(column, [&](const auto* values) -> const void* { return values + slice.first; });
  return column;
}

/// A column of `value_of(row)`, in memory that the batch owns.
template <class T, class ValueOf>
Column computed(std::size_t rows, Batch& batch, ValueOf value_of) {
  const std::shared_ptr<T> values = allocate<T>(rows);
  for (std::size_t row = 0; row < rows; ++row) values.get()[row] = value_of(row);
  batch.owners.push_back(values);
  return {storage_of<T>(), values.get()};
}

/// A text column with a label for each distinct `key_of(row)`; a row without a key is missing.
template <class Key, class KeyOf, class LabelOf>
Column encoded(std::size_t rows, Batch& batch, KeyOf key_of, LabelOf label_of) {
  auto labels = std::make_shared<Labels>();
  std::unordered_map<Key, std::int32_t> code_of;
  Column column = computed<std::int32_t>(rows, batch, [&](std::size_t row) {
    const std::optional<Key> key = key_of(row);
    if (!key) return -1;
    const auto [entry, fresh] = code_of.try_emplace(*key, labels->size());
    if (fresh) labels->emplace_back(label_of(*key));
    return entry->second;
  });
  column.labels = std::move(labels);
  return column;
}

template <class Offset>
std::string_view between_offsets(const Slice& slice, std::size_t row) {
  const auto start = slice.value<Offset>(row);
  return {slice.buffer<char>(2) + start,
          static_cast<std::size_t>(slice.value<Offset>(row + 1) - start)};
}

/// A view is its length and then up to 12 bytes in place, or else a prefix, buffer and offset.
std::string_view viewed_string(const Slice& slice, std::size_t row) {
  using View = std::array<std::uint32_t, 4>;
  const auto [length, prefix, buffer, offset] = slice.value<View>(row);
  if (length > 12) return {slice.buffer<char>(2 + buffer) + offset, length};
  return {slice.buffer<char>(1) + ((slice.first + row) * sizeof(View)) + sizeof(length), length};
}

Column strings(std::string_view format, const Slice& slice, Batch& batch) {
  const auto string_at = format == "u"   ? between_offsets<std::int32_t>
                         : format == "U" ? between_offsets<std::int64_t>
                                         : viewed_string;
  const auto key_of = [&](std::size_t row) {
    return slice.valid(row) ? std::optional(string_at(slice, row)) : std::nullopt;
  };
  return encoded<std::string_view>(slice.rows, batch, key_of, std::identity{});
}

/// The format is "t", the sort (date, time, stamp or Duration) and the unit. Stamps are in UTC.
Column moments(std::string_view format, const Slice& slice, Batch& batch) {
  const char sort = format[1];
  const char unit = format[2];
  const bool narrow = unit == 'D' || format == "tts" || format == "ttm";
  const std::int64_t per_second = unit == 'n'   ? 1'000'000'000
                                  : unit == 'u' ? 1'000'000
                                  : unit == 'm' ? 1'000
                                                : 1;
  const auto key_of = [&](std::size_t row) -> std::optional<std::int64_t> {
    if (!slice.valid(row)) return std::nullopt;
    return narrow ? slice.value<std::int32_t>(row) : slice.value<std::int64_t>(row);
  };
  return encoded<std::int64_t>(slice.rows, batch, key_of, [&](std::int64_t ticks) {
    if (sort == 'D') return fmt::format("{} {}s", ticks, unit == 's' ? "" : format.substr(2));
    const Moment moment = sort == 'd'   ? Moment::date
                          : sort == 't' ? Moment::time
                                        : Moment::date_and_time;
    return moment_text(moment, unit == 'D' ? ticks * 86400 : ticks, per_second);
  });
}

/// The format is "d:precision,scale[,bits]", and a value is a little-endian integer / 10^scale.
Column decimals(std::string_view format, const Slice& slice, Batch& batch) {
  int scale = 0;
  int bits = 128;
  const char* end = format.data() + format.size();
  const char* rest = std::from_chars(format.data() + format.find(',') + 1, end, scale).ptr;
  if (rest != end) std::from_chars(rest + 1, end, bits);
  const std::size_t words = bits / 32;
  const Slice by_word{slice.array, slice.first * words, slice.rows * words};
  const long double power = std::pow(10.0L, scale);
  return computed<double>(slice.rows, batch, [&](std::size_t row) {
    if (!slice.valid(row)) return kMissing;
    std::size_t word = ((row + 1) * words) - 1;
    long double whole = by_word.value<std::int32_t>(word);
    while (word > row * words) whole = (whole * 0x1p32L) + by_word.value<std::uint32_t>(--word);
    // Where both are exact doubles, their quotient is the double that the digits would parse to.
    if (std::abs(whole) <= 0x1p53L && scale >= 0 && scale <= 22) {
      return static_cast<double>(whole) / static_cast<double>(power);
    }
    return static_cast<double>(whole / power);
  });
}

/// IEEE half precision: a sign, 5 bits of exponent and 10 of fraction.
double from_half(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : kMissing;
  return (bits >> 15) != 0 ? -size : size;
}

/// A column of any type that `kind_of` knows.
Column convert(std::string_view format, const Slice& slice, Batch& batch) {
  if (const std::optional<Storage> storage = plain_storage(format)) return view(slice, *storage);
  if (is_string(format)) return strings(format, slice, batch);
  if (is_moment(format)) return moments(format, slice, batch);
  if (format.starts_with("d:")) return decimals(format, slice, batch);
  if (format == "b") {
    return computed<std::int8_t>(slice.rows, batch, [&](std::size_t row) {
      return slice.valid(row) ? static_cast<int>(slice.bit(slice.buffer<std::uint8_t>(1), row))
                              : -1;
    });
  }
  return computed<double>(slice.rows, batch, [&](std::size_t row) {
    return format == "e" && slice.valid(row) ? from_half(slice.value<std::uint16_t>(row))
                                             : kMissing;
  });
}

/// A dictionary's entries as a text column, whatever their type.
Column entries_as_text(std::string_view format, const Slice& slice, Batch& batch) {
  Column entries = convert(format, slice, batch);
  if (entries.labels) return entries;
  const auto key_of = [&](std::size_t row) -> std::optional<std::string> {
    if (format == "n" || !slice.valid(row)) return std::nullopt;
    return with_values(entries, [&](const auto* values) -> std::optional<std::string> {
      if (std::isnan(values[row])) return std::nullopt;
      if (format == "b") return values[row] != 0 ? "TRUE" : "FALSE";
      return fmt::format("{}", +values[row]);
    });
  };
  return encoded<std::string>(slice.rows, batch, key_of, std::identity{});
}

/// Turns the arrays of one field into columns.
class Importer {
 public:
  explicit Importer(const ArrowSchema& schema)
      : format_(schema.format),
        values_(schema.dictionary != nullptr ? schema.dictionary->format : format_),
        coded_(schema.dictionary != nullptr),
        usable_(kind_of(values_) && !(coded_ && schema.dictionary->dictionary != nullptr)) {
    field_.name = schema.name != nullptr ? schema.name : "";
    field_.kind = coded_ ? Kind::text : kind_of(values_).value_or(Kind::text);
    field_.ordered = coded_ && (schema.flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
    if (!usable_) {
      field_.doubt = fmt::format(
          "Column '{}' holds neither numbers nor text (its Arrow format is '{}'). Convert it to "
          "one of them, or leave it out of the model.",
          field_.name, values_);
    }
  }

  Column column(const Slice& slice, Batch& batch) {
    if (!usable_) {
      const auto no_key = [](std::size_t) { return std::optional<std::string_view>(); };
      return encoded<std::string_view>(slice.rows, batch, no_key, std::identity{});
    }
    Column column = coded_ ? codes(slice, batch) : convert(format_, slice, batch);
    if (is_moment(values_) && example_.empty()) find_example(column, slice.rows);
    rows_ += slice.rows;
    return column;
  }

  [[nodiscard]] Field field() const {
    Field field = field_;
    if (is_moment(values_)) field.doubt = date_doubt(field.name, example_);
    return field;
  }

 private:
  Column codes(const Slice& slice, Batch& batch) {
    read_dictionary(*slice.array.dictionary, batch);
    Column column = view(slice, plain_storage(format_).value_or(Storage::int32));
    if (entries_.labels->size() != static_cast<std::size_t>(dictionary_->length)) {
      // Some entries are null or repeated, so their places are not the codes of the labels.
      const Column places = column;
      column = computed<std::int32_t>(slice.rows, batch, [&](std::size_t row) {
        std::int32_t place = -1;
        read_codes(places, {row, 1}, &place);
        return place < 0 ? -1 : static_cast<const std::int32_t*>(entries_.values)[place];
      });
    }
    column.labels = entries_.labels;
    return column;
  }

  /// Batches often share a dictionary. The last one is kept alive, so addresses identify it.
  void read_dictionary(const ArrowArray& next, Batch& batch) {
    const auto buffers = [](const ArrowArray& array) {
      return std::span(array.buffers, static_cast<std::size_t>(array.n_buffers));
    };
    if (dictionary_ != nullptr && dictionary_->length == next.length &&
        dictionary_->offset == next.offset &&
        std::ranges::equal(buffers(*dictionary_), buffers(next))) {
      return;
    }
    dictionary_ = &next;
    const Slice all{next, static_cast<std::size_t>(next.offset),
                    static_cast<std::size_t>(next.length)};
    entries_ = entries_as_text(values_, all, batch);
    dictionary_owners_ = batch.owners;
  }

  void find_example(const Column& column, std::size_t rows) {
    for (std::size_t row = 0; row < rows && example_.empty(); ++row) {
      std::int32_t code = -1;
      read_codes(column, {row, 1}, &code);
      if (code >= 0)
        example_ = fmt::format("'{}' in row {}", (*column.labels)[code], rows_ + row + 1);
    }
  }

  std::string_view format_;
  std::string_view values_;  ///< the format of the dictionary, if there is one
  bool coded_;
  bool usable_;
  Field field_;
  std::size_t rows_ = 0;
  std::string example_;
  const ArrowArray* dictionary_ = nullptr;
  std::vector<std::shared_ptr<const void>> dictionary_owners_;
  Column entries_;
};

void check(ArrowArrayStream& stream, int error) {
  if (error == 0) return;
  const char* reason = stream.get_last_error(&stream);
  refuse("The Arrow stream failed ({}). Check the data that it comes from.",
         reason != nullptr ? reason : "no reason was given");
}

Table drain(ArrowArrayStream* stream, Spill* spill) {
  if (stream == nullptr || stream->release == nullptr) {
    refuse("The Arrow stream has been read already. Export the data again.");
  }
  Owned<ArrowArrayStream> source;
  source.value = *stream;
  stream->release = nullptr;

  Owned<ArrowSchema> schema;
  check(source.value, source.value.get_schema(&source.value, &schema.value));
  if (std::string_view(schema.value.format) != "+s") {
    refuse("The Arrow stream holds one array, not a table. Give a table with named columns.");
  }
  std::vector<Importer> importers;
  for (const ArrowSchema* child : std::span(schema.value.children, schema.value.n_children)) {
    importers.emplace_back(*child);
  }

  std::vector<Field> fields(importers.size());
  std::ranges::transform(importers, fields.begin(), &Importer::field);
  std::vector<Batch> batches;
  while (true) {
    const auto owner = std::make_shared<Owned<ArrowArray>>();
    const ArrowArray& array = owner->value;
    check(source.value, source.value.get_next(&source.value, &owner->value));
    if (array.release == nullptr) break;
    if (array.length == 0) continue;
    if (array.null_count > 0) {
      refuse("The Arrow stream has rows that are null as a whole. Drop them first.");
    }
    Batch batch{static_cast<std::size_t>(array.length), {}, {owner}};
    for (std::size_t j = 0; j < importers.size(); ++j) {
      const ArrowArray& child = *array.children[j];
      const Slice slice{child, static_cast<std::size_t>(array.offset + child.offset), batch.rows};
      batch.columns.push_back(importers[j].column(slice, batch));
    }
    batches.push_back(spill != nullptr ? spill->keep(std::move(batch), fields) : std::move(batch));
  }

  std::ranges::transform(importers, fields.begin(), &Importer::field);
  return {std::move(fields), std::move(batches)};
}

}  // namespace

Table from_arrow(ArrowArrayStream* stream) { return drain(stream, nullptr); }

Table from_arrow(ArrowArrayStream* stream, Spill& spill) { return drain(stream, &spill); }

}  // namespace linkfit
