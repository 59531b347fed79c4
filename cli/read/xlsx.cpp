#include "read/xlsx.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <vector>

#include "base/errors.h"
#include "read/cells.h"
#include "read/workbook.h"
#include "table/dates.h"

namespace linkfit::cli {
namespace {

constexpr std::size_t kMostColumns = 16384;  // the format's own limit

/// A part that another refers to.
struct Relation {
  std::string type;
  std::string part;
};
using Relations = std::unordered_map<std::string, Relation>;

/// By their ids. The archive's own relations are those of the part "".
Relations relations_of(const Workbook& book, const std::string& part) {
  const std::string folder = part.substr(0, part.rfind('/') + 1);
  const pugi::xml_document document =
      book.document(fmt::format("{}_rels/{}.rels", folder, part.substr(folder.size())));
  Relations relations;
  for (const pugi::xml_node node : document.document_element().children()) {
    const std::string type = node.attribute("Type").value();
    const std::string target = node.attribute("Target").value();
    relations[node.attribute("Id").value()] = {
        type.substr(type.rfind('/') + 1),
        target.starts_with('/') ? target.substr(1) : folder + target};
  }
  return relations;
}

/// Empty if there is none.
std::string part_of_type(const Relations& relations, std::string_view type) {
  for (const auto& [id, relation] : relations) {
    if (relation.type == type) return relation.part;
  }
  return {};
}

/// The sheets that hold cells, as opposed to charts.
struct Tabs {
  std::vector<std::string> names;
  std::vector<std::string> parts;
  std::vector<bool> visible;
};

Tabs tabs_of(pugi::xml_node workbook, const Relations& relations) {
  Tabs tabs;
  for (const pugi::xml_node sheet : child(workbook, "sheets").children()) {
    const auto is_id = [](pugi::xml_attribute each) { return local_name(each.name()) == "id"; };
    const auto relation = relations.find(sheet.find_attribute(is_id).value());
    if (relation == relations.end() || relation->second.type != "worksheet") continue;
    tabs.names.emplace_back(sheet.attribute("name").value());
    tabs.parts.push_back(relation->second.part);
    tabs.visible.push_back(std::string_view(sheet.attribute("state").as_string("visible")) ==
                           "visible");
  }
  return tabs;
}

/// By name, else by number; the first visible one by default.
std::size_t choose_tab(const Tabs& tabs, const std::string& wanted, const Input& input) {
  if (wanted.empty()) {
    return (std::find(tabs.visible.begin(), tabs.visible.end(), true) - tabs.visible.begin()) %
           tabs.names.size();
  }
  const auto named = std::ranges::find(tabs.names, wanted);
  if (named != tabs.names.end()) return named - tabs.names.begin();
  for (std::size_t tab = 0; tab < tabs.names.size(); ++tab) {
    if (wanted == std::to_string(tab + 1)) return tab;
  }
  refuse("There is no sheet '{}' in {}. {}", wanted, input.name(), suggest(wanted, tabs.names));
}

/// Characters that XML cannot hold are written as _x000D_, and an underscore may be too.
std::string unescaped(std::string_view text) {
  constexpr std::size_t kEscape = 7;
  std::string result;
  for (std::size_t at = text.find("_x00"); at != kNowhere && at + kEscape <= text.size();
       at = text.find("_x00")) {
    const char* digits = text.data() + at + 4;
    unsigned code = 0;
    const bool escape = std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2 &&
                        digits[2] == '_' && code > 0 && code < 0x80;
    result += text.substr(0, at);
    result += escape ? static_cast<char>(code) : '_';
    text.remove_prefix(at + (escape ? kEscape : 1));
  }
  return result += text;
}

/// Plain text, or runs in several fonts. Phonetic guides are left out.
std::string text_of(pugi::xml_node string) {
  std::string text;
  for (const pugi::xml_node node : string.children()) {
    if (local_name(node.name()) == "t") text += node.text().get();
    if (local_name(node.name()) == "r") text += child(node, "t").text().get();
  }
  return unescaped(text);
}

/// Whether a number format has letters for parts of a date or time, outside its literal text.
bool shows_moment(std::string_view format) {
  const std::string code = lower(format);
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char c = code[at];
    if (c == '\\' || c == '_' || c == '*') {
      ++at;
    } else if (c == '"' || c == '[') {
      const std::size_t end = code.find(c == '"' ? '"' : ']', at + 1);
      if (end == kNowhere) return false;
      if (c == '[' && code.find_first_not_of("hms", at + 1) == end) return true;  // elapsed time
      at = end;
    } else if (std::string_view("ymdhs").find(c) != kNowhere) {
      return true;
    }
  }
  return false;
}

/// For each cell style, whether its numbers are dates or times.
std::vector<bool> moment_styles(pugi::xml_node styles) {
  std::unordered_map<unsigned, bool> custom;
  for (const pugi::xml_node format : child(styles, "numFmts").children()) {
    custom[format.attribute("numFmtId").as_uint()] =
        shows_moment(format.attribute("formatCode").value());
  }
  std::vector<bool> moments;
  for (const pugi::xml_node style : child(styles, "cellXfs").children()) {
    const unsigned id = style.attribute("numFmtId").as_uint();
    const bool built_in = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) ||
                          (id >= 45 && id <= 47) || (id >= 50 && id <= 58);
    moments.push_back(custom.contains(id) ? custom[id] : built_in);
  }
  return moments;
}

/// Gives the text of cells, from what the workbook's sheets share.
class CellReader {
 public:
  CellReader(const Workbook& book, pugi::xml_node workbook, const Relations& relations,
             char decimal)
      : book_(book),
        from_1904_(child(workbook, "workbookPr").attribute("date1904").as_bool()),
        decimal_(decimal) {
    if (const std::string part = part_of_type(relations, "sharedStrings"); book.has(part)) {
      book.for_each_item(part, "sst", "si", [&](pugi::xml_node item) {
        strings_ += text_of(item);
        starts_.push_back(static_cast<std::uint32_t>(strings_.size()));
      });
    }
    if (const std::string part = part_of_type(relations, "styles"); !part.empty()) {
      moment_styles_ = moment_styles(book.document(part).document_element());
    }
  }

  [[nodiscard]] std::string text(pugi::xml_node cell) const {
    const std::string_view type = cell.attribute("t").value();
    const std::string_view value = child(cell, "v").text().get();
    if (type == "inlineStr") return text_of(child(cell, "is"));
    if (type == "str") return unescaped(value);
    // Programs that write formulas often leave them for a spreadsheet to calculate.
    if (value.empty()) return child(cell, "f").empty() ? "" : "#UNCALCULATED!";
    if (type == "s") return shared(value);
    if (type == "b") return value == "0" || value == "false" ? "FALSE" : "TRUE";
    if (type == "e" && value == "#N/A") return "NA";
    double number = 0;
    if (!parse_number(value, number)) return std::string(value);
    const std::size_t style = cell.attribute("s").as_uint();
    if (style < moment_styles_.size() && moment_styles_[style]) return moment(number);
    std::string digits = fmt::format("{}", number);
    std::ranges::replace(digits, '.', decimal_);
    return digits;
  }

 private:
  [[nodiscard]] std::string shared(std::string_view value) const {
    std::size_t index = kNowhere;
    std::from_chars(value.data(), value.data() + value.size(), index);
    if (index >= starts_.size() - 1)
      book_.refuse_damaged("a cell refers to text that is not there");
    return strings_.substr(starts_[index], starts_[index + 1] - starts_[index]);
  }

  /// Days count from 1904 or from 1900, which spreadsheets take for a leap year.
  [[nodiscard]] std::string moment(double days) const {
    constexpr double kPastYear9999 = 3e6;
    if (!(std::abs(days) < kPastYear9999)) return "#NUM!";
    const double at_1970 = from_1904_ ? 24107 : days < 60 ? 25568 : 25569;
    const Moment moment = days >= 0 && days < 1      ? Moment::time
                          : days == std::floor(days) ? Moment::date
                                                     : Moment::date_and_time;
    return moment_text(moment, std::llround((days - at_1970) * 86'400'000), 1000);
  }

  const Workbook& book_;
  bool from_1904_;
  char decimal_;
  std::string strings_;  ///< the shared strings, end to end
  std::vector<std::uint32_t> starts_{0};
  std::vector<bool> moment_styles_;
};

/// The column of a reference such as AB12, from 1; or 0 if there is no reference.
std::size_t column_of(std::string_view reference) {
  std::size_t column = 0;
  for (const char c : reference.substr(0, 4)) {
    if (c < 'A' || c > 'Z') break;
    column = (column * 26) + (c - 'A' + 1);
  }
  return column;
}

void append_quoted(std::string& csv, std::string_view text) {
  csv += '"';
  for (const char c : text) csv.append(c == '"' ? 2 : 1, c);
  csv += '"';
}

std::string sheet_as_csv(const Workbook& book, const std::string& part, const CellReader& cells,
                         int skip) {
  struct Row {
    std::size_t end;  ///< in `ragged`
    std::size_t width;
  };
  std::string ragged;  // each row as far as its last value
  std::vector<Row> rows;
  std::size_t width = 0;
  std::size_t cells_held = 0;
  std::int64_t number = 0;
  book.for_each_item(part, "sheetData", "row", [&](pugi::xml_node row) {
    number = row.attribute("r").empty() ? number + 1 : row.attribute("r").as_int();
    if (number <= skip) return;
    std::size_t column = 0;
    std::size_t filled = 0;  // the last column that has a value
    for (const pugi::xml_node cell : row.children()) {
      if (local_name(cell.name()) != "c") continue;
      const std::size_t stated = column_of(cell.attribute("r").value());
      column = stated == 0 ? column + 1 : stated;
      if (column <= filled || column > kMostColumns) book.refuse_damaged("a cell is out of place");
      const std::string text = cells.text(cell);
      if (text.empty()) continue;
      width = std::max(width, column);
      if (ragged.size() - cells_held + text.size() + ((rows.size() + 1) * width) >
          kMostSheetBytes) {
        book.refuse_size("its table", kMostSheetBytes);
      }
      ragged.append(column - std::max<std::size_t>(filled, 1), ',');
      append_quoted(ragged, text);
      filled = column;
    }
    if (filled == 0) return;
    rows.push_back({ragged.size(), filled});
    cells_held += filled;
  });
  std::string csv;
  csv.reserve(ragged.size() - cells_held + (rows.size() * (width + 1)));
  std::size_t start = 0;
  for (const Row& row : rows) {
    csv.append(ragged, start, row.end - start).append(width - row.width, ',') += '\n';
    start = row.end;
  }
  return csv;
}

}  // namespace

Sheet read_sheet(const Input& input, const ReadOptions& options) {
  const Workbook book(input);
  const std::string main = part_of_type(relations_of(book, ""), "officeDocument");
  if (main.empty()) book.refuse_damaged("it holds no document");
  const pugi::xml_document document = book.document(main);
  const Relations relations = relations_of(book, main);
  const Tabs tabs = tabs_of(document.document_element(), relations);
  if (tabs.names.empty()) book.refuse_damaged("it has no sheet of cells");
  const std::size_t tab = choose_tab(tabs, options.sheet, input);

  const CellReader cells(book, document.document_element(), relations,
                         decimal_mark(options.decimal));
  Sheet sheet{input.name(), sheet_as_csv(book, tabs.parts[tab], cells, options.skip), ""};
  if (tabs.names.size() > 1) sheet.name += fmt::format(" (sheet {})", shown(tabs.names[tab]));
  if (tabs.names.size() > 1 && options.sheet.empty()) {
    sheet.advice = fmt::format("Of the sheets {} in {}, {} was read. Give --sheet to read another.",
                               list_of(tabs.names), input.name(), shown(tabs.names[tab]));
  }
  if (sheet.csv.empty()) {
    refuse(
        "{} is empty{}. {}", sheet.name, options.skip > 0 ? " below the rows of --skip" : "",
        sheet.advice.empty() ? "Give a table with a header row and rows of data." : sheet.advice);
  }
  return sheet;
}

}  // namespace linkfit::cli
