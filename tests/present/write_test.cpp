#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bit>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/probability.h"
#include "linkfit/error.h"
#include "linkfit/result.h"

namespace linkfit {
namespace {

using Numbers = std::vector<double>;
using Texts = std::vector<std::string>;
using Style = ResultColumn::Style;
using testing::HasSubstr;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

std::string written(const Result& result, Format format) {
  std::ostringstream out;
  write(out, result, format);
  return out.str();
}

Result one_column(decltype(ResultColumn::cells) cells, Style style = Style::estimate) {
  return {.tables = {{"rows", "", {{"x", "x", std::move(cells), style}}}}};
}

Result summary() {
  return {
      .values = {{"family", "binomial"}, {"nobs", std::int64_t{160}}, {"aic", kNaN}},
      .heading = {{"Formula", "Alive ~ Time"}, {"Rows", "160"}},
      .tables = {{"coefficients",
                  "Coefficients",
                  {{"term", "Term", Texts{"(Intercept)", "Time", "twin"}},
                   {"estimate", "Estimate", Numbers{1.444702, -0.221908, kNaN}},
                   {"std_error", "Std. error", Numbers{0.374623, 0.038861, kNaN}},
                   {"statistic", "z", Numbers{3.856, -5.7103, kInfinity}, Style::statistic},
                   {"p_value", "p", Numbers{0.5, 1.128e-8, kNaN}, Style::p_value}}}},
      .footing = {{"AIC", "168.69"}},
      .notes = {{"aliased", "twin repeats Time."}},
  };
}

TEST(Write, RefusesColumnsOfUnequalLength) {
  Result result = one_column(Numbers{1, 2});
  result.tables[0].columns.push_back({"y", "y", Numbers{1}});
  EXPECT_THROW(written(result, Format::csv), InputError);
}

TEST(Write, LosesNothingBetweenChunks) {
  std::string expected = "x\n";
  Numbers numbers;
  for (int i = 0; i < 50'000; ++i) {
    numbers.push_back(i);
    expected += std::to_string(i) + '\n';
  }
  EXPECT_TRUE(written(one_column(numbers), Format::csv) == expected);
}

TEST(Write, ShowsAListOfTermsAsAFormulaButInJson) {
  const Result result = one_column(std::vector<Texts>{{"a", "poly(b, 2)"}, {}});
  EXPECT_EQ(nlohmann::json::parse(written(result, Format::json))["rows"],
            nlohmann::json::parse(R"json([{"x": ["a", "poly(b, 2)"]}, {"x": []}])json"));
  EXPECT_EQ(written(result, Format::csv), "x\n\"a + poly(b, 2)\"\n1\n");
  EXPECT_EQ(written(result, Format::text), "x\na + poly(b, 2)\n1\n");
  for (const Format format : {Format::markdown, Format::latex})
    EXPECT_THAT(written(result, format), HasSubstr("a + poly(b, 2)"));
}

TEST(Write, GivesABulkTableOnlyToPrograms) {
  Result result = summary();
  result.tables.push_back({"points", "Points", {{"height", "Height", Numbers{7, 8}}}, true});
  for (const Format format : {Format::text, Format::markdown, Format::latex})
    EXPECT_EQ(written(result, format), written(summary(), format));
  EXPECT_EQ(written(result, Format::csv), "height\n7\n8\n");
  const auto json = nlohmann::json::parse(written(result, Format::json));
  EXPECT_EQ(json["coefficients"].size(), 3);
  EXPECT_EQ(json["points"].size(), 2);
}

TEST(Json, GathersDottedKeysIntoObjects) {
  const Result result{.values = {{"best.aic", 1.5}, {"aic", 2.5}, {"worst.aic", 3.5}},
                      .tables = {{"best.rows", "", {{"a.b", "", Numbers{4}}}}}};
  EXPECT_EQ(nlohmann::json::parse(written(result, Format::json)), nlohmann::json::parse(R"({
    "best": {"aic": 1.5, "rows": [{"a.b": 4}]}, "aic": 2.5, "worst": {"aic": 3.5}, "notes": []})"));
  EXPECT_EQ(nlohmann::json::parse(written({.values = {{"only.one", 1.5}}}, Format::json)),
            nlohmann::json::parse(R"({"only": {"one": 1.5}, "notes": []})"));
}

TEST(Json, HoldsValuesThenTablesThenNotes) {
  EXPECT_EQ(nlohmann::ordered_json::parse(written(summary(), Format::json)),
            nlohmann::ordered_json::parse(R"json({
    "family": "binomial", "nobs": 160, "aic": null,
    "coefficients": [
      {"term": "(Intercept)", "estimate": 1.444702, "std_error": 0.374623, "statistic": 3.856,
       "p_value": 0.5},
      {"term": "Time", "estimate": -0.221908, "std_error": 0.038861, "statistic": -5.7103,
       "p_value": 1.128e-8},
      {"term": "twin", "estimate": null, "std_error": null, "statistic": "Infinity",
       "p_value": null}],
    "notes": [{"code": "aliased", "message": "twin repeats Time."}]})json"));
}

TEST(Json, AlwaysHasNotes) { EXPECT_EQ(written({}, Format::json), "{\n  \"notes\": []\n}\n"); }

TEST(Json, NumbersAreShortAndReadBackExactly) {
  EXPECT_THAT(written(one_column(Numbers{0.1}), Format::json), HasSubstr(R"({"x": 0.1})"));
  EXPECT_TRUE(rc::check([] {
    const auto value =
        std::bit_cast<double>(*rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()));
    RC_PRE(std::isfinite(value));
    const auto json = nlohmann::json::parse(written(one_column(Numbers{value}), Format::json));
    RC_ASSERT(json["rows"][0]["x"].get<double>() == value);
  }));
}

TEST(Json, IsValidForAnyBytes) {
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const Result result{.values = {{bytes, bytes}},
                        .tables = {{bytes, "", {{bytes, "", Texts{bytes}}}}},
                        .notes = {{bytes, bytes}}};
    RC_ASSERT(nlohmann::json::accept(written(result, Format::json)));
  }));
}

TEST(Csv, HasFullPrecisionAndWordsThatRReads) {
  EXPECT_EQ(written(one_column(Numbers{1.0 / 3, 100000, kNaN, -kInfinity}), Format::csv),
            "x\n0.3333333333333333\n100000\nNA\n-Inf\n");
}

TEST(Csv, JoinsTablesByKey) {
  const Result result{.tables = {{"one", "", {{"a", "", Numbers{1}}, {"b", "", Numbers{2}}}},
                                 {"two", "", {{"c", "", Texts{"z"}}, {"a", "", Numbers{3}}}}}};
  EXPECT_EQ(written(result, Format::csv), "table,a,b,c\none,1,2,\ntwo,3,,z\n");
}

TEST(Csv, KeepsTextAsText) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a,b", R"("a,b")"},         {"a\"b", R"("a""b")"},
      {"a\nb", "\"a\nb\""},        {"a;=1", R"("a;=1")"},
      {"=1+1", R"("'=1+1")"},      {" =1", R"("' =1")"},
      {"@SUM(1)", "\"'@SUM(1)\""}, {"-1+A1", R"("'-1+A1")"},
      {"+x", R"("'+x")"},          {"-", R"("'-")"},
      {"-1.5e3", "-1.5e3"},        {"a=b", "a=b"}};
  for (const auto& [text, cell] : cases) {
    EXPECT_EQ(written(one_column(Texts{text}), Format::csv), "x\n" + cell + '\n');
  }
  EXPECT_EQ(written({.tables = {{"rows", "", {{"=A1", "", Numbers{}}}}}}, Format::csv),
            "\"'=A1\"\n");
}

TEST(Text, LinesUpASummary) {
  EXPECT_EQ(written(summary(), Format::text), R"(Formula: Alive ~ Time
Rows:    160

Coefficients
Term         Estimate  Std. error      z         p
(Intercept)   1.44470     0.37462   3.86  0.500
Time         -0.22191     0.03886  -5.71  1.13e-08
twin               NA          NA    Inf        NA

AIC: 168.69

Note: twin repeats Time.
)");
}

TEST(Text, ShowsEstimatesOfEverySizeOnOnePoint) {
  EXPECT_EQ(written(one_column(Numbers{123456.789, 0.0012344, -2.5e-9, 3e12, 0}), Format::text),
            R"(              x
123456.8
     0.001234
    -2.5000e-09
     3.0000e+12
     0.000000
)");
}

TEST(Text, LeavesDataUnroundedAndNoProbabilityZero) {
  EXPECT_THAT(written(one_column(Numbers{1234.56789012}, Style::data), Format::text),
              HasSubstr("1234.56789012"));
  EXPECT_THAT(written(one_column(Numbers{0}, Style::p_value), Format::text), HasSubstr("<1e-300"));
}

TEST(Text, AlignsByDisplayWidthAndShowsControlCharacters) {
  Result result = one_column(Texts{"été", "東京", "a\nb", "\x1b"});
  result.tables[0].columns.push_back({"n", "n", Numbers{1, 2, 3, 4}, Style::data});
  EXPECT_EQ(written(result, Format::text), "x     n\nété   1\n東京  2\na b   3\n\\x1b  4\n");
}

TEST(Text, WrapsNotes) {
  const std::string word(36, 'a');
  EXPECT_EQ(written({.notes = {{"", word + " b" + word + " c"}}}, Format::text),
            "Note: " + word + " b" + word + "\n      c\n");
}

TEST(Text, KeepsARowToALineForAnyCells) {
  EXPECT_TRUE(rc::check([](const std::string& bytes, std::uint64_t bits) {
    Result result = one_column(Texts{bytes, ""});
    for (const Style style : {Style::estimate, Style::statistic, Style::p_value, Style::data}) {
      result.tables[0].columns.push_back(
          {"y", bytes, Numbers{std::bit_cast<double>(bits), 1}, style});
    }
    const std::string text = written(result, Format::text);
    RC_ASSERT(std::ranges::count(text, '\n') == 3);
  }));
}

TEST(Markdown, WritesASummary) {
  EXPECT_EQ(written(summary(), Format::markdown), R"(- **Formula:** Alive \~ Time
- **Rows:** 160

### Coefficients

| Term | Estimate | Std. error | z | p |
| :-- | --: | --: | --: | --: |
| (Intercept) | 1.44470 | 0.37462 | 3.86 | 0.500 |
| Time | -0.22191 | 0.03886 | -5.71 | 1.13e-08 |
| twin | NA | NA | Inf | NA |

- **AIC:** 168.69

> **Note:** twin repeats Time.
)");
}

TEST(Markdown, KeepsTextAsText) {
  EXPECT_THAT(written(one_column(Texts{"a|*b*\n<i>[c](http://www.d)\\"}), Format::markdown),
              HasSubstr(R"(| a\|\*b\* \<i\>\[c\](http\://www\.d)\\ |)"));
  EXPECT_EQ(written({.heading = {{"", "    1. a"}, {"", "- b"}}}, Format::markdown),
            "- 1\\. a\n- \\- b\n");
}

TEST(Latex, SetsNumbersAsMathematics) {
  EXPECT_THAT(written(summary(), Format::latex), HasSubstr(R"(\begin{tabular}{lrrrr}
\hline
Term & Estimate & Std. error & z & p \\
\hline
(Intercept) & $1.44470$ & $0.37462$ & $3.86$ & $0.500$ \\
Time & $-0.22191$ & $0.03886$ & $-5.71$ & $1.13 \times 10^{-8}$ \\
twin & NA & NA & $\infty$ & NA \\
\hline
\end{tabular})"));
}

TEST(Latex, KeepsTextAsText) {
  EXPECT_THAT(written(one_column(Texts{"[a]_5% & \\input{$x^2}--"}), Format::latex),
              HasSubstr(R"({[}a]\_5\% \& \textbackslash{}input\{\$x\textasciicircum{}2\}-{}- \\)"));
  EXPECT_EQ(written({.notes = {{"", "#1\n\n~"}}}, Format::latex),
            "\\noindent \\textbf{Note:} \\#1  \\textasciitilde{}\\par\n");
}

}  // namespace
}  // namespace linkfit
