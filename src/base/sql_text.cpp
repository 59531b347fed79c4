// From the graph of an SQL expression to its text in one dialect.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <unordered_map>

#include "base/errors.h"
#include "base/sql.h"

namespace linkfit::sql {
namespace {

/// A plain decimal is an exact type to PostgreSQL and DuckDB, and a whole one an integer to all.
std::string number_literal(double x, Dialect dialect) {
  if (std::isnan(x)) return "NULL";
  std::string digits = fmt::format("{}", x + 0.0);
  if (dialect == Dialect::postgresql)
    return std::isinf(x) ? fmt::format("'{}Infinity'::float8", x < 0 ? "-" : "")
                         : digits + "::float8";
  if (std::isinf(x)) return x < 0 ? "-1e999" : "1e999";
  return !digits.contains('e') ? digits + "e0" : digits;
}

std::string enclosed(std::string_view text, char quote, char also_doubled = 0) {
  std::string all(1, quote);
  for (const char c : text) all.append(c == quote || c == also_doubled ? 2 : 1, c);
  return all + quote;
}

/// Control characters go by their numbers, so that no client or file can change them.
std::string text_literal(std::string_view text, Dialect dialect) {
  constexpr int kMostPieces = 500;
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  const bool postgres = dialect == Dialect::postgresql;
  if (postgres && text.contains('\0'))
    refuse("A level has a NUL character, which PostgreSQL's text cannot hold. Rename the level.");
  std::string all;
  int pieces = 0;
  do {
    const auto length = std::ranges::find_if(text, is_control) - text.begin();
    const std::string_view plain = text.substr(0, length);
    if (pieces++ > 0) all += " || ";
    if (length == 0 && !text.empty()) {
      all += fmt::format("{}({:d})", dialect == Dialect::sqlite ? "char" : "chr", text[0]);
      text.remove_prefix(1);
      continue;
    }
    // E'' reads a backslash in the same way under any of PostgreSQL's settings.
    const bool escaped = postgres && plain.contains('\\');
    all += escaped ? 'E' + enclosed(plain, '\'', '\\') : enclosed(plain, '\'');
    text.remove_prefix(length);
  } while (!text.empty());
  if (pieces > kMostPieces)
    refuse("A level has too many control characters to write in SQL. Rename the level.");
  return pieces > 1 ? '(' + all + ')' : all;
}

class Writer {
 public:
  explicit Writer(Dialect dialect) : dialect_(dialect) {}

  std::string write(const Node& root) {
    count_uses(root);
    while (std::ranges::any_of(columns_,
                               [&](const auto& own) { return own.first.starts_with(prefix_); }))
      prefix_ += '_';
    const Facts& whole = plan(root);
    // DuckDB is slow at a subquery for each row, and finds many of the repeats for itself. It is
    // slower still at reading a long text.
    constexpr double kLong = 1e6;
    double allowed = dialect_ == Dialect::duckdb ? 8 : 2;
    if (whole.spelt_out.bytes > kLong) allowed = 1.5;
    constexpr double kShortEnough = 4000;
    if (whole.spelt_out.nesting <= kMostNesting &&
        whole.spelt_out.bytes <= kShortEnough + (allowed * (whole.staged.bytes + named_bytes_))) {
      put(root, false);
      return std::move(text_);
    }
    check_stages();
    text_ = "(WITH ";
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) put_stage(stage);
    text_ += "\nSELECT ";
    put(root, true);
    return fmt::format("{} FROM {}s{})", text_, prefix_, stages_.size());
  }

 private:
  /// Before version 3.46, SQLite's parser has a stack of 100 symbols.
  static constexpr int kMostNesting = 64;

  struct Extent {
    double bytes = 0;
    int nesting = 0;
  };
  struct Facts {
    int uses = 0;
    bool planned = false;
    Extent spelt_out{};
    Extent staged{};        ///< with names in place of the parts that have them
    std::size_t stage = 0;  ///< the latest of those parts'
    int name = 0;
  };

  /// Shows the plain text of a node, and its arguments with the symbols that are open around each.
  template <class Plain, class Argument>
  void each_piece(const Node& node, Plain plain, Argument argument) const {
    using enum Node::Form;
    if (node.form == number) return plain(number_literal(node.number, dialect_));
    if (node.form == text) return plain(text_literal(node.texts[0], dialect_));
    // SQLite takes an unknown name in double quotes for a text.
    if (node.form == name)
      return plain(enclosed(node.texts[0], dialect_ == Dialect::sqlite ? '`' : '"'));
    std::string_view rest = node.texts[node.texts.size() > 1 ? static_cast<int>(dialect_) : 0];
    const int outermost = rest.starts_with("CASE") ? 4 : 0;
    int open = 0;
    for (std::size_t at = 0; (at = rest.find('@')) != std::string_view::npos;) {
      const std::string_view before = rest.substr(0, at);
      plain(before);
      for (std::size_t i = 0; i < at; ++i) {
        if (before[i] == '(') open += i > 0 && before[i - 1] != '(' ? 3 : 1;
        if (before[i] == ')') open = std::max(open - 3, 1);
      }
      std::size_t index = 0;
      const char* end = std::from_chars(&rest[at + 1], rest.data() + rest.size(), index).ptr;
      argument(node.arguments[index].node(), outermost + open + (before.ends_with(' ') ? 2 : 0));
      rest.remove_prefix(end - rest.data());
    }
    plain(rest);
  }

  void count_uses(const Node& node) {
    if (node.form == Node::Form::name) add_column(node.texts[0]);
    if (node.form != Node::Form::operation || facts_[&node].uses++ > 0) return;
    each_piece(node, [](std::string_view) {}, [&](const Node& own, int) { count_uses(own); });
  }

  void add_column(const std::string& name) {
    constexpr std::size_t kPostgresName = 63;
    if (name.empty() || name.contains('\0'))
      refuse("A column's name is empty or has a NUL character, which SQL cannot write. Rename it.");
    std::string key = name;
    if (dialect_ == Dialect::postgresql) {
      key = key.substr(0, kPostgresName);
    } else {
      for (char& c : key) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
    }
    const std::string& known = columns_.try_emplace(key, name).first->second;
    if (known != name)
      refuse("The database cannot tell the columns '{}' and '{}' apart. Rename one.", known, name);
  }

  /// Names a part that is long and shared, or that would nest too deeply.
  const Facts& plan(const Node& node) {
    constexpr double kWorthName = 100;
    constexpr Extent kName{8, 0};
    Facts& own = facts_[&node];
    if (std::exchange(own.planned, true)) return own;
    const auto add = [](Extent& extent, Extent part, int around) {
      extent = {extent.bytes + part.bytes, std::max(extent.nesting, part.nesting + around)};
    };
    const auto plain = [&](std::string_view text) {
      for (Extent* extent : {&own.spelt_out, &own.staged})
        add(*extent, {static_cast<double>(text.size()), 0}, 0);
    };
    each_piece(node, plain, [&](const Node& argument, int around) {
      if (argument.form != Node::Form::operation)
        return each_piece(argument, plain, [](const Node&, int) {});
      plan(argument);
      Facts& part = facts_[&argument];
      if (part.name == 0 && ((part.uses > 1 && part.staged.bytes > kWorthName) ||
                             part.staged.nesting + around > kMostNesting)) {
        part.name = ++names_;
        named_bytes_ += part.staged.bytes;
        stages_.resize(std::max(stages_.size(), ++part.stage));
        stages_[part.stage - 1].push_back(&argument);
      }
      add(own.spelt_out, part.spelt_out, around);
      add(own.staged, part.name > 0 ? kName : part.staged, around);
      own.stage = std::max(own.stage, part.stage);
    });
    return own;
  }

  void check_stages() const {
    constexpr int kMostNames = 1600;  // the columns of a query in PostgreSQL
    constexpr std::size_t kMostStages = 100;
    if (names_ > kMostNames || stages_.size() > kMostStages) {
      refuse(
          "The expression needs {} values of its own in {} steps, and the limits are {} and {}. "
          "Make some of the terms columns of the data.",
          names_, stages_.size(), kMostNames, kMostStages);
    }
  }

  /// An offset keeps the planner from putting each value back in all its places.
  void put_stage(std::size_t stage) {
    constexpr std::array kFences{" OFFSET 0", " LIMIT -1 OFFSET 0", ""};
    text_ += fmt::format("{}{}s{} AS (SELECT {}", stage > 0 ? ",\n" : "", prefix_, stage + 1,
                         stage > 0 ? "*, " : "");
    for (const Node* part : stages_[stage]) {
      if (part != stages_[stage][0]) text_ += ", ";
      put(*part, true, stage + 1);
      text_ += fmt::format(" AS {}v{}", prefix_, facts_.at(part).name);
    }
    if (stage > 0) text_ += fmt::format(" FROM {}s{}", prefix_, stage);
    text_ += fmt::format("{})", kFences[static_cast<int>(dialect_)]);
  }

  /// A part that got its name after it was planned into another may not be there yet in `stage`.
  void put(const Node& node, bool by_names, std::size_t stage = -1) {
    each_piece(
        node, [&](std::string_view text) { text_ += text; },
        [&](const Node& argument, int) {
          const auto part = facts_.find(&argument);
          if (!by_names || part == facts_.end() || part->second.name == 0 ||
              part->second.stage >= stage)
            return put(argument, by_names, stage);
          text_ += fmt::format("{}v{}", prefix_, part->second.name);
        });
  }

  Dialect dialect_;
  std::unordered_map<const Node*, Facts> facts_;
  std::map<std::string, std::string> columns_;  ///< by what the database takes each name for
  std::string prefix_ = "lf_";
  std::vector<std::vector<const Node*>> stages_;
  int names_ = 0;
  double named_bytes_ = 0;
  std::string text_;
};

}  // namespace

std::string written(const Sql& expression, Dialect dialect) {
  return Writer(dialect).write(expression.node());
}

}  // namespace linkfit::sql
