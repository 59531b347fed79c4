#pragma once

// Every answer has one shape, named values and tables, so that a front end translates it once.

#include <cstdint>
#include <iosfwd>
#include <string>
#include <variant>
#include <vector>

namespace linkfit {

/// Something the reader of a result should know. Programs match on `code`.
struct Note {
  std::string code;
  std::string message;
};

/// A number that is NaN is "not estimable" or "not defined". In JSON, the values and tables with
/// keys such as `best.log_lik` are members of one object, `best`.
struct NamedValue {
  std::string key;
  std::variant<double, std::int64_t, std::string> value;
};

struct ResultColumn {
  std::string key;    ///< for programs: `std_error`
  std::string label;  ///< for people: `Std. error`
  /// Numbers, texts, or a list of a formula's terms in each row.
  std::variant<std::vector<double>, std::vector<std::string>, std::vector<std::vector<std::string>>>
      cells;
  /// How the forms meant for people round the numbers.
  enum class Style : std::uint8_t {
    estimate,   ///< about five significant digits, aligned on the decimal point
    statistic,  ///< two decimals
    p_value,    ///< three significant digits
    count,      ///< no decimals
    data,       ///< the user's own numbers, unrounded
    verdict,    ///< 1 for true, 0 for false and NaN for neither
    /// Sentences, which people get below the table under each row's first cell. What follows a line
    /// break is a call to run.
    prose,
    hidden,  ///< for programs alone
  } style = Style::estimate;
};

struct ResultTable {
  std::string key;
  std::string title;  ///< may be empty
  std::vector<ResultColumn> columns;
  /// It is too long to read, as a grid is. The forms for people leave it out, and CSV has it alone.
  bool bulk = false;
};

/// One statement for people, such as {"Residual deviance", "164.69 on 158 degrees of freedom"}.
struct Line {
  std::string label;
  std::string text;
  bool verbatim = false;  ///< it is a call to copy, and is never broken
};

struct Result {
  std::vector<NamedValue> values{};  ///< for programs
  std::vector<Line> heading{};       ///< for people, above the tables
  std::vector<ResultTable> tables{};
  std::vector<Line> footing{};  ///< for people, below the tables
  std::vector<Note> notes{};
  /// Results within this one, which JSON alone shows, as a list under this key.
  std::string parts_key{};
  std::vector<Result> parts{};
};

enum class Format : std::uint8_t { text, json, csv, markdown, latex, html };

/// JSON holds the values, tables and notes, and CSV the tables alone, both at full precision.
/// The other forms are for people.
void write(std::ostream& out, const Result& result, Format format = Format::text);

}  // namespace linkfit
