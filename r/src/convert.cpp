#include "convert.h"

#include <algorithm>
#include <cmath>

#include "texts.h"

namespace linkfit::r {
namespace {

using namespace cpp11::literals;
using Texts = std::vector<std::string>;

Texts texts_of(SEXP texts) { return Rf_isNull(texts) ? Texts() : cpp11::as_cpp<Texts>(texts); }

/// R marks a missing integer by a value, and the core by a bitmap.
std::shared_ptr<std::vector<std::uint8_t>> validity_of(std::span<const int> values) {
  const int missing = NA_INTEGER;
  if (std::ranges::find(values, missing) == values.end()) return nullptr;
  auto bits = std::make_shared<std::vector<std::uint8_t>>((values.size() + 7) / 8);
  for (std::size_t row = 0; row < values.size(); ++row)
    (*bits)[row / 8] |= (values[row] != missing ? 1 : 0) << (row % 8);
  return bits;
}

/// Views each column of a matrix of doubles under its name, or of a sparse one's `starts`, `at` and
/// `values`.
void add_matrix(Table& table, const cpp11::list& matrix) {
  const Texts names = texts_of(matrix["names"]);
  const auto rows = static_cast<std::size_t>(cpp11::as_cpp<int>(matrix["rows"]));
  const std::span values(cpp11::safe[REAL_RO](matrix["values"]), Rf_xlength(matrix["values"]));
  if (Rf_isNull(matrix["starts"]) != 0) {
    for (std::size_t j = 0; j < names.size(); ++j)
      table.add(names[j], values.subspan(j * rows, rows));
    return;
  }
  const int* starts = cpp11::safe[INTEGER_RO](matrix["starts"]);
  const int* at = cpp11::safe[INTEGER_RO](matrix["at"]);
  for (std::size_t j = 0; j < names.size(); ++j) {
    table.add_sparse(names[j], rows, {at + starts[j], at + starts[j + 1]},
                     values.subspan(starts[j], starts[j + 1] - starts[j]));
  }
}

void add(Table& table, const std::string& name, SEXP values) {
  const auto rows = static_cast<std::size_t>(Rf_xlength(values));
  if (Rf_inherits(values, "linkfit_matrix") != 0) {
    add_matrix(table, values);
  } else if (TYPEOF(values) == REALSXP) {
    table.append({name}, {Storage::float64, cpp11::safe[REAL_RO](values)}, rows);
  } else if (TYPEOF(values) == LGLSXP) {
    table.append({name, Kind::logical}, {Storage::int32, cpp11::safe[LOGICAL_RO](values)}, rows);
  } else if (TYPEOF(values) != INTSXP) {
    throw InputError(
        "'" + name +
        "' holds neither numbers nor levels. Convert it, or leave it out of the model.");
  } else if (const std::span codes(cpp11::safe[INTEGER_RO](values), rows);
             Rf_isFactor(values) != 0) {
    Labels levels = texts_of(Rf_getAttrib(values, R_LevelsSymbol));
    levels.insert(levels.begin(), kNoLevel);
    table.add_factor(name, codes, std::move(levels));
  } else {
    const auto validity = validity_of(codes);
    table.append({name}, {Storage::int32, codes.data(), validity ? validity->data() : nullptr},
                 rows, validity);
  }
}

Argument argument_from(const std::string& name, SEXP value) {
  const bool one = Rf_xlength(value) == 1;
  if (Rf_isLogical(value) != 0 && one && LOGICAL_ELT(value, 0) != NA_LOGICAL)
    return cpp11::as_cpp<bool>(value);
  if (Rf_isString(value) != 0) return one ? Argument(texts_of(value)[0]) : texts_of(value);
  if (Rf_isNumeric(value) == 0)
    throw InputError("`" + name +
                     "` takes a text, a number or a vector of them. Give it one of those.");
  const cpp11::doubles numbers(cpp11::safe[Rf_coerceVector](value, REALSXP));
  return one ? Argument(numbers[0]) : std::vector<double>(numbers.begin(), numbers.end());
}

cpp11::sexp cells_to_r(const std::vector<double>& numbers) { return SEXP{to_r(numbers)}; }
cpp11::sexp cells_to_r(const Texts& texts) { return cpp11::as_sexp(texts); }
cpp11::sexp cells_to_r(const std::vector<Texts>& lists) {
  cpp11::writable::list all(static_cast<R_xlen_t>(lists.size()));
  for (R_xlen_t row = 0; row < all.size(); ++row) all[row] = cpp11::as_sexp(lists[row]);
  return SEXP{all};
}

/// A list of what `convert` makes of each item, named by their keys.
template <class Item, class Convert>
cpp11::writable::list keyed(const std::vector<Item>& items, Convert convert) {
  cpp11::writable::list all(static_cast<R_xlen_t>(items.size()));
  Texts keys;
  for (const Item& item : items) {
    all[static_cast<R_xlen_t>(keys.size())] = convert(item);
    keys.push_back(item.key);
  }
  all.names() = keys;
  return all;
}

}  // namespace

Table table_of(const cpp11::list& columns) {
  Table table;
  const Texts names = texts_of(columns.names());
  for (std::size_t j = 0; j < names.size(); ++j)
    add(table, names[j], columns[static_cast<R_xlen_t>(j)]);
  return table;
}

Arguments arguments_from(const cpp11::list& given) {
  Arguments arguments;
  const Texts names = texts_of(given.names());
  for (R_xlen_t j = 0; j < given.size(); ++j) {
    if (names.empty() || names[j].empty()) throw InputError("An option has no name. Give it one.");
    if (Rf_isNull(given[j]) == 0)
      arguments.emplace_back(names[j], argument_from(names[j], given[j]));
  }
  return arguments;
}

Spec spec_from(const cpp11::list& arguments, SEXP coding) {
  Spec spec = spec_of(arguments_from(arguments));
  if (Rf_isNull(coding) != 0) return spec;
  for (const cpp11::list own : cpp11::list(cpp11::list(coding)["externals"]))
    spec.externals.push_back({texts_of(own["name"])[0], texts_of(own["suffixes"])});
  for (const cpp11::list own : cpp11::list(cpp11::list(coding)["contrasts"])) {
    spec.contrasts.push_back({texts_of(own["variable"])[0], texts_of(own["levels"]),
                              texts_of(own["suffixes"]),
                              cpp11::as_cpp<std::vector<double>>(own["values"])});
  }
  return spec;
}

cpp11::writable::doubles to_r(const std::vector<double>& numbers) {
  cpp11::writable::doubles all(static_cast<R_xlen_t>(numbers.size()));
  std::ranges::transform(numbers, REAL(all),
                         [missing = NA_REAL](double x) { return std::isnan(x) ? missing : x; });
  return all;
}

cpp11::writable::strings to_r(const std::vector<Note>& notes) {
  Texts codes;
  Texts messages;
  for (const Note& note : notes) {
    codes.push_back(note.code);
    messages.push_back(with_keywords(note.message));
  }
  cpp11::writable::strings all(cpp11::as_sexp(messages));
  all.names() = codes;
  return all;
}

cpp11::writable::list to_r(Result result, bool printed) {
  const auto value_to_r = [](const NamedValue& named) -> cpp11::sexp {
    if (const auto* text = std::get_if<std::string>(&named.value)) return cpp11::as_sexp(*text);
    const auto* whole = std::get_if<std::int64_t>(&named.value);
    return cells_to_r(std::vector{whole != nullptr ? static_cast<double>(*whole)
                                                   : std::get<double>(named.value)});
  };
  const auto table_to_r = [](const ResultTable& table) {
    return keyed(table.columns, [](const ResultColumn& column) -> cpp11::sexp {
      cpp11::sexp all =
          std::visit([](const auto& cells) { return cells_to_r(cells); }, column.cells);
      if (column.style == ResultColumn::Style::verdict)
        all = cpp11::safe[Rf_coerceVector](all, LGLSXP);
      return all;
    });
  };
  cpp11::writable::list all({"values"_nm = keyed(result.values, value_to_r),
                             "tables"_nm = keyed(result.tables, table_to_r),
                             "notes"_nm = to_r(result.notes)});
  if (printed) all.push_back("texts"_nm = texts_to_come(std::move(result)));
  return all;
}

}  // namespace linkfit::r
