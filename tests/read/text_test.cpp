#include <rapidcheck.h>
#include <unistd.h>

#include <array>

#include "read/files.h"

namespace linkfit::testing {
namespace {

using namespace std::string_literals;

class Text : public Files {
 protected:
  /// The doubt about a column of these cells.
  std::string doubt(const std::vector<std::string>& cells) {
    std::string text = "id,x\n";
    for (const std::string& cell : cells) text += "a,\"" + cell + "\"\n";
    return read(text).table.fields()[1].doubt;
  }
  std::string note_codes(std::string_view bytes) {
    std::string codes;
    for (const Note& note : read(bytes).notes) codes += note.code;
    return codes;
  }
};

/// Numbered rows of about 100 bytes, enough for three blocks.
constexpr int kManyRows = 200'000;
std::string many_rows(std::string_view last_cell) {
  std::string text;
  for (int row = 0; row < kManyRows; ++row) {
    text += fmt::format("{},{}.50,{}\r\n", row, row % 7, last_cell);
  }
  return "row,x,remark\r\n" + text;
}

TEST_F(Text, LayoutsGiveTheSameTable) {
  for (const char* text : {
           "y,x,g\n1,2.5,a\n3,-4,b\n",
           "\ufeffy,x,g\r\n1,2.5,a\r\n3,-4,b",
           "y,x,g\r1,2.5,a\r3,-4,b\r",
           "y;x;g\n1;2,5;a\n3;-4;b\n",
           "y\tx\tg\n1\t2.5\ta\n3\t-4\tb\n",
           "y|x|g\n+1|25e-1|a\n3|-4|b\n",
           "y x g\n1 2.5 a\n3 -4 b\n",
           " y , x, \"g\"\n1 ,\u00a02.5, \"a\"\n\"3\",-4 , b \n",
           "\n,,\ny,x,g\n\n1,2.5,a\n  \n,,\n3,-4,b\n,,,,\n\"\",\"\",\"\"\n",
           "Survey,,\nYear,2024,\n,,\ny,x,g\n1,2.5,a\n3,-4,b\n",
           "sep=;\nA title, with a comma\ny;x;g\n1;2,5;a\n3;-4;b\n",
           "Counts,,Groups\ny,x,g\n1,2.5,a\n3,-4,b\n",
           "y,x,g,\n1,2.5,a\n3,-4,b\n",
       }) {
    EXPECT_EQ(outcome(text), "y: 1 3; x: 2.5 -4; g: 'a' 'b'") << text;
  }
}

TEST_F(Text, NamelessColumnsKeepAnEmptyName) {
  EXPECT_EQ(outcome("\"\",\"y\"\n\"1\",5\n"), ": 1; y: 5");
  EXPECT_EQ(outcome("\"y\" \"x\"\n\"r\" 5 6\n"), ": 'r'; y: 5; x: 6");
  EXPECT_EQ(outcome("y,,x\n1,2,3\n4,5,6\n"), "y: 1 4; : 2 5; x: 3 6");
  EXPECT_EQ(outcome("y,x\n1,2,\n"), "y: 1; x: 2; : NA");
  EXPECT_EQ(outcome("land,2019,2020\nFiji,1,2\n"), "land: 'Fiji'; 2019: 1; 2020: 2");
}

TEST_F(Text, OptionsOverrideTheLayout) {
  EXPECT_EQ(outcome("by,me\ny,x\n1,2\n", {.skip = 1}), "y: 1; x: 2");
  EXPECT_EQ(outcome("y:x\n1:2\n", {.delimiter = ":"}), "y: 1; x: 2");
  EXPECT_EQ(outcome("y,x\n1,\"2,5\"\n", {.decimal = ","}), "y: 1; x: 2.5");
  EXPECT_THAT(outcome("y\n1\n", {.skip = 5}), HasSubstr("--skip"));
  EXPECT_THAT(outcome("y\n1\n", {.delimiter = "::"}), HasSubstr("--delimiter"));
  EXPECT_THAT(outcome("y\n1\n", {.sheet = "2"}), HasSubstr("--sheet"));
  EXPECT_EQ(note_codes("Title\ny,x\n1,2\n"), "title_rows");
}

TEST_F(Text, AWrongHeaderIsExplained) {
  write("data", "1,2\n3,4\n");
  const auto pick = [](const auto&) -> std::vector<std::string> { throw InputError("No y."); };
  EXPECT_THAT([&] { cli::read_data(path("data"), pick, {}); },
              ::testing::ThrowsMessage<InputError>(AllOf(HasSubstr("No y."), HasSubstr("--skip"))));
}

TEST_F(Text, TypesComeFromTheCells) {
  EXPECT_EQ(outcome("a,b,c,d,e\ntrue,yes,007,Inf,\nFALSE,None,12,-inf,NA\nNA,NaN,,nan,\n"),
            "a: T F NA; b: 'yes' 'None' NA; c: '007' '12' NA; d: inf -inf NA; e: NA NA NA");
  EXPECT_EQ(outcome("x,g\n-99.0,?\n?,a\n1,-99\n", {.na = {"-99", "?"}}),
            "x: NA NA 1; g: NA 'a' NA");
  EXPECT_EQ(outcome("x,b\n1.0,TRUE\n", {.as_text = {"x", "b"}}), "x: '1.0'; b: 'TRUE'");
  EXPECT_EQ(outcome("x\n--1\n+-1\n1e\n0x10\n"), "x: '--1' '+-1' '1e' '0x10'");
  EXPECT_EQ(contents(cli::table_of_cells({"t", "g"}, {{"6", "a"}, {" ", "1"}}, {})),
            "t: 6 NA; g: 'a' '1'");
}

TEST_F(Text, AnAccentIsOneLevelHoweverItIsTyped) {
  const Table table = read("g\ne\u0301\n\u00e9\ne\u0301\n").table;
  EXPECT_EQ(*table.resident()->front().columns[0].labels, Labels{"\u00e9"});
}

TEST_F(Text, OnlyPickedColumnsMatter) {
  picked = {{"x"}};
  EXPECT_EQ(outcome("a,a,x\n1,2,\n3,4,5\n"), "x: NA 5");
  EXPECT_THAT(outcome("x,a,x\n1,2,3\n"),
              AllOf(HasSubstr("duplicate"), HasSubstr("columns 1 and 3")));
  picked.emplace();
  EXPECT_EQ(read("a\n1\n2\n").table.rows(), 2);
}

TEST_F(Text, NearNumbersAndDatesAreDoubted) {
  EXPECT_THAT(doubt({"1", "12..5", "3"}),
              AllOf(HasSubstr("'x'"), HasSubstr("'12..5' in row 2"), HasSubstr("factor(x)")));
  EXPECT_THAT(doubt({"n/a", "n/a", "3"}), HasSubstr("--na 'n/a'"));
  EXPECT_THAT(doubt({"a", "#DIV/0!"}), HasSubstr("spreadsheet error"));
  EXPECT_THAT(doubt({"1,5", "2"}), HasSubstr("--decimal ','"));
  EXPECT_THAT(doubt({"1.5", "07"}), HasSubstr("leading zero"));
  for (const char* cell : {"1,234", "1,234.5", "1 234", "15%", "$12", "12,50 €", "(3.20)"}) {
    EXPECT_THAT(doubt({cell}), HasSubstr("thousands separator")) << cell;
  }
  for (const char* cell : {"2024-03-05", "2024-03-05T10:00:00Z", "5/3/24", "05.03.2024", "9:30",
                           "9:30 PM", "5 Mar 2024", "March 5, 2024", "05MAR2024", "2024-03"}) {
    EXPECT_THAT(doubt({cell}), HasSubstr("dates or times")) << cell;
  }
}

TEST_F(Text, CategoriesAreNotDoubted) {
  EXPECT_EQ(doubt({"007", "120", "450"}), "");
  EXPECT_EQ(doubt({"<25", "25-29", "30-35", ">35", "(0,5]"}), "");
  EXPECT_EQ(doubt({"May", "June", "n/a"}), "");
  EXPECT_EQ(doubt({"2019-20", "2020-21", "1:2"}), "");
  EXPECT_EQ(doubt({"A", "B", "1"}), "");
}

TEST_F(Text, TheDecimalMarkIsShownOrAskedFor) {
  EXPECT_THAT(outcome("y;x\n1;1.234\n2;5\n"), AllOf(HasSubstr("'1.234'"), HasSubstr("--decimal")));
  EXPECT_THAT(outcome("y\tx\n1\t1,234\n"), HasSubstr("ambiguous"));
  EXPECT_EQ(outcome("y;x\n0,5;1,234\n"), "y: 0.5; x: 1.234");
  EXPECT_EQ(outcome("y;x\n0,5;1.234\n"), "y: 0.5; x: '1.234'");
  EXPECT_EQ(note_codes("y\tx\n1\t1.234\n"), "decimal_mark");
  std::string late = "y;x\n";
  for (int row = 0; row < 50'000; ++row) late += "1;2\n";
  EXPECT_EQ(cells_of(read(late + "1;2,5\n").table, 1).back(), "2.5");
}

TEST_F(Text, TotalsRowsAreRefused) {
  const std::string rows = "a,1,2\nb,2,3\nc,4,1\nd,1,1\ne,3,2\n";
  EXPECT_THAT(outcome("g,y,x\n" + rows + "Total,11,9\n"),
              AllOf(HasSubstr("Row 6"), HasSubstr("totals row")));
  EXPECT_THAT(outcome("g,y,x\n" + rows + "Yhteensä,11,9\nSource: us,,\n"), HasSubstr("totals row"));
  EXPECT_THAT(outcome("g,y,x\nTOTAL,11,\n" + rows), HasSubstr("Row 1"));
  EXPECT_EQ(note_codes("g,y,x\n" + rows + "Total,2.2,1.8\n"), "totals_row");
  EXPECT_EQ(note_codes("g,y\ntotal,1\npartial,2\ntotal,3\n"), "");
}

TEST_F(Text, BrokenFilesAreRefusedByNameAndCause) {
  EXPECT_THAT(outcome(""), AllOf(HasSubstr(path("data")), HasSubstr("empty")));
  EXPECT_THAT(outcome("y,x\n\n"), AllOf(HasSubstr(path("data")), HasSubstr("no rows")));
  EXPECT_THAT(outcome("y,x\n1,\"a\nb\"\n\n3\n4,c\n"),
              AllOf(HasSubstr("Line 5"), HasSubstr("1 cell ")));
  EXPECT_THAT(outcome("y,x\n1,2,5\n3,4,5\n"), HasSubstr("3 cells"));
  EXPECT_THAT(outcome("x\n2,5\n4,5\n"), HasSubstr("2 cells"));
  EXPECT_THAT(outcome("y,x\n1,a\n2,\"b\n3,c\n"), AllOf(HasSubstr("line 3"), HasSubstr("quote")));
  EXPECT_THAT(outcome("y,x\n1," + std::string(9 << 20, 'a')), HasSubstr("limit of 8 MB"));
  EXPECT_THAT(outcome_at(path("absent")), HasSubstr("No such file"));
  EXPECT_THAT(outcome_at(path("")), HasSubstr("folder"));
  EXPECT_EQ(note_codes("y,x\n1,a\n2,\"\n3,\"\n"), "stray_quotes");
}

TEST_F(Text, EncodingsAreNamedNeverGuessed) {
  EXPECT_THAT(outcome("g\na\n\xe9\n"), AllOf(HasSubstr("Line 3"), HasSubstr("--encoding")));
  EXPECT_EQ(outcome("g\n\xe9\x80\n", {.encoding = "windows-1252"}), "g: 'é€'");
  EXPECT_THAT(outcome("g\0\n\0a\0"s), HasSubstr("--encoding"));
  EXPECT_EQ(outcome("\xff\xfeg\0\n\0\xe9\0"s, {.encoding = "utf-16"}), "g: 'é'");
  EXPECT_THAT(outcome("\xff\xfeg\0\n\0\xe9"s, {.encoding = "utf-16"}), HasSubstr("is not utf-16"));
  EXPECT_THAT(outcome("g\na\n", {.encoding = "elvish"}), HasSubstr("not known"));
  std::string odd = "\xff\xfe"s + "g\0\n\0"s;  // pairs of surrogates fall across every boundary
  for (int row = 0; row < 40'000; ++row) odd += "\x3d\xd8\x1f\xdc\n\0"s;
  EXPECT_EQ(cells_of(read(odd, {.encoding = "utf-16"}).table, 0), std::vector(40'000, "'🐟'"s));
}

TEST_F(Text, AGlobSettlesTypesAcrossItsFiles) {
  write("1.csv", "x,g\n1,2.0\n");
  write("2.csv", "g;x\n");
  write("3.csv", "g;x\nb;2,5\n");
  EXPECT_EQ(outcome_at(path("*.csv")), "x: 1 2.5; g: '2.0' 'b'");
  write("4.csv", "x\n1\n");
  EXPECT_THAT(outcome_at(path("*.csv")), AllOf(HasSubstr("'g'"), HasSubstr("4.csv")));
  EXPECT_THAT(outcome_at(path("*.tsv")), HasSubstr("No file matches"));
}

TEST_F(Text, StandardInputMayBeAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(::write(ends[1], "x\n1\n", 4), 4);
  close(ends[1]);
  dup2(ends[0], STDIN_FILENO);
  EXPECT_EQ(outcome_at("-"), "x: 1");
}

TEST_F(Text, LongFilesAreTheSameOnAnyThreadsAndLateTextIsReadAgain) {
  picked = {{"row", "x"}};
  for (const std::string& remark : {std::string(80, 'r'), '"' + std::string(80, '\n') + '"'}) {
    write("data", many_rows(remark) + "-1,oops,r");
    std::vector<std::vector<std::size_t>> sizes;
    for (const int threads : {1, 3}) {
      const Table table = read_path(path("data"), {.threads = threads}).table;
      const std::vector<std::string> rows = cells_of(table, 0);
      const std::vector<std::string> labels = cells_of(table, 1);
      ASSERT_EQ(rows.size(), kManyRows + 1);
      for (int row = 0; row < kManyRows; ++row) {
        ASSERT_EQ(rows[row], std::to_string(row));
        ASSERT_EQ(labels[row], fmt::format("'{}.50'", row % 7));
      }
      EXPECT_THAT(table.fields()[1].doubt, HasSubstr("'oops' in row 200001"));
      sizes.emplace_back();
      table.scan([&](const Batch& batch) { sizes.back().push_back(batch.rows); });
    }
    EXPECT_EQ(sizes[0].size(), 3);
    EXPECT_EQ(sizes[0], sizes[1]);
  }
}

TEST_F(Text, LateFaultsAreFoundAtTheirLine) {
  const std::string rows = many_rows(std::string(80, 'r'));
  EXPECT_THAT(outcome(rows + "1,2\r\n"), HasSubstr("Line 200002 "));
  EXPECT_THAT(outcome(rows + "1,2,\xe9\r\n"), AllOf(HasSubstr("Line 200002 "), HasSubstr("UTF-8")));
}

TEST_F(Text, WhatIsWrittenIsRead) {
  EXPECT_TRUE(rc::check([&](const std::vector<double>& numbers) {
    RC_PRE(!numbers.empty());
    const char delimiter = *rc::gen::element(',', ';', '\t');
    const auto inner = rc::gen::container<std::string>(rc::gen::elementOf(",;\t\"\n a1"s));
    std::string text = fmt::format("x{}g\n", delimiter);
    std::vector<std::string> expected_numbers;
    std::vector<std::string> expected_labels;
    for (const double number : numbers) {
      const std::string label = "<" + *inner + ">";
      expected_numbers.push_back(fmt::format("{}", number));
      expected_labels.push_back("'" + label + "'");
      text += fmt::format("{:.17e}{}\"", number, delimiter);
      for (const char c : label) text.append(c == '"' ? 2 : 1, c);
      text += "\"\n";
    }
    const Table table = read(text, {.delimiter = {delimiter}}).table;
    RC_ASSERT(cells_of(table, 0) == expected_numbers);
    RC_ASSERT(cells_of(table, 1) == expected_labels);
  }));
}

}  // namespace
}  // namespace linkfit::testing
