// What formulas mean. Names and figures are those of R 4.5's model.matrix.

#include <fmt/ranges.h>
#include <rapidcheck.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "formula/fixtures.h"
#include "formula/syntax.h"

namespace linkfit::testing {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string names(const std::string& formula, const Source& data) {
  return fmt::format("{}", fmt::join(matrix_of(learn(formula, data)).names, " "));
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

/// y and x1 to x`count`, and "x1 + x2 + ...".
std::pair<Table, std::string> many_columns(int count) {
  Table data;
  data.add("y", {1, 2});
  std::string sum;
  for (int i = 1; i <= count; ++i) {
    data.add(fmt::format("x{}", i), {1.0 * i, 0});
    sum += fmt::format("{}x{}", i > 1 ? " + " : "", i);
  }
  return {std::move(data), sum};
}

TEST(Terms, HaveTheNamesOrderAndCodingOfR) {
  const Pairs cases{
      {"b*a", "(Intercept) bv bw aq bv:aq bw:aq"},
      {"x:a+a+x", "(Intercept) aq x x:aq"},
      {"a:b", "(Intercept) ap:bu aq:bu ap:bv aq:bv ap:bw aq:bw"},
      {"0+a+b", "ap aq bv bw"},
      {"0+x+b:x", "x x:bu x:bv x:bw"},
      {"a/x-1", "ap aq ap:x aq:x"},
      {"b+a:b", "(Intercept) bv bw bu:aq bv:aq bw:aq"},
      {"x%in%a", "(Intercept) x:ap x:aq"},
      {"(a+x+z)^2", "(Intercept) aq x z aq:x aq:z x:z"},
      {"(a+x)*z-x:z", "(Intercept) aq x z aq:z"},
      {"(x+z)/a", "(Intercept) x z x:z:ap x:z:aq"},
      {"a*poly(x,2)", "(Intercept) aq poly(x, 2)1 poly(x, 2)2 aq:poly(x, 2)1 aq:poly(x, 2)2"},
      {"0+l+a", "lFALSE lTRUE aq"},
      {"-1+x-0", "(Intercept) x"},
      {"a:x+a:b", "(Intercept) ap:x aq:x ap:bv aq:bv ap:bw aq:bw"},
      {"y+x", "(Intercept) x"},
      {"a+x-(a-x)", "(Intercept) x"},
      {". - b - l", "(Intercept) aq x z"},
      {"0", ""},
  };
  for (const auto& [right, expected] : cases) {
    EXPECT_EQ(names("y ~ " + right, six_rows()), expected) << right;
  }
}

TEST(Terms, MultiplyNumbersIntoTheirCells) {
  const Table data = six_rows();
  const Matrix matrix = matrix_of(learn("y ~ 0 + poly(x, 2, raw = TRUE):a + offset(z)", data));
  EXPECT_THAT(matrix.columns, ElementsAre(Values{1, 0, 3, 0, 5, 0}, Values{1, 0, 9, 0, 25, 0},
                                          Values{0, 2, 0, 4, 0, 6}, Values{0, 4, 0, 16, 0, 36}));
  EXPECT_EQ(matrix.offset, (Values{1, 4, 9, 16, 25, 36}));
}

TEST(Terms, SayWhichColumnsSpanAConstant) {
  const std::vector<std::pair<std::string, int>> cases{
      {"y ~ a", 1}, {"y ~ 0 + b + x", 3}, {"y ~ 0 + a:b", 6}, {"y ~ 0 + x + b", 0}};
  for (const auto& [formula, columns] : cases) {
    EXPECT_EQ(learn(formula, six_rows()).design.layout().predictors[0].constant_columns, columns);
  }
}

TEST(Terms, TheDotLeavesOutColumnsWithAnotherPart) {
  Table data = six_rows();
  data.add("", {1, 2, 3, 4, 5, 6});
  const DesignSpec spec{.formulas = {"log(y / z) ~ . - b", "~ ."}, .weights = "x"};
  const LearntDesign learnt = learn(spec, data);
  EXPECT_THAT(matrix_of(learnt).names, ElementsAre("(Intercept)", "aq", "lTRUE"));
  EXPECT_THAT(matrix_of(learnt, 1).names, ElementsAre("(Intercept)", "aq", "bv", "bw", "lTRUE"));
  EXPECT_EQ(learnt.design.layout().levels.size(), 3);
}

TEST(Terms, NameTheColumnsTheyUse) {
  const Labels all{"", "w", "x", "y", "z", "T"};
  EXPECT_THAT(columns_used({.formulas = {"y ~ sin(pi * x)"}, .where = "T > 1"}, all),
              ElementsAre("x", "y", "T"));
  EXPECT_THAT(columns_used(spec_of("y ~ ."), all), ElementsAre("w", "x", "y", "z", "T"));
  EXPECT_THAT(refusal_of([&] { columns_used({.formulas = {"y ~ x"}, .freq = "n"}, all); }),
              HasSubstr("no column 'n'"));
}

TEST(Syntax, PrintsAsRDoes) {
  const Pairs cases{
      {"I( x ^ 2+z / 100*w )", "I(x^2 + z/100 * w)"},
      {"x**2 %% 3 %/% 4", "x^2%%3%/%4"},
      {"x%in%1:2&!l|z>-1", "x %in% 1:2 & !l | z > -1"},
      {"f(`x`,`a b`,ref='é\"')", "f(x, `a b`, ref = \"é\\\"\")"},
      {"c(100000,123456,.0001,0.001,1e-15,0x10,2L,0.1234567890123456789)",
       "c(1e+05, 123456, 1e-04, 0.001, 1e-15, 16, 2, 0.123456789012346)"},
      {"durée+`if`+`1a`+`°C`", "durée + `if` + `1a` + `°C`"},
  };
  for (const auto& [typed, printed] : cases) {
    EXPECT_EQ(formula::deparse(formula::parse_expression(typed)), printed);
  }
}

TEST(Syntax, ErrorsPointAtThePlace) {
  EXPECT_THAT(refusal("é ~ log(x + z", six_rows()), HasSubstr("\n  é ~ log(x + z\n         ^"));
  const Pairs cases{
      {"y ~ x +", "ends too soon"},
      {"y = x", "no '~'"},
      {"~ x", "no response"},
      {"y ~ body weight", "backticks"},
      {"y ~ x)", "closes nothing"},
      {"y ~ `x", "never closed"},
      {"y ~ x || a", "goes in brackets"},
      {"y ~ 2 * x", "inside I()"},
      {"y ~ 1/x", "inside I()"},
      {"y ~ x^0.5", "inside I()"},
      {"y ~ x - offset(z)", "only be added"},
      {"y ~ xx", "Did you mean 'x'?"},
      {"y ~ . - zz", "Did you mean 'z'?"},
      {"y ~ T", "no column 'T'"},
      {"y ~ lgo(x)", "Did you mean 'log'?"},
      {"y ~ ns(x, dff = 2)", "Did you mean 'df'?"},
      {"y ~ log(a)", "'a' is text"},
      {"y ~ I(a < 'q')", "'a' is text"},
      {"y ~ I(x == c(1, 2))", "%in%"},
      {"y ~ exp(poly(x, 2))", "set of columns"},
      {"y ~ poly(x, 6)", "Lower the degree"},
      {"y ~ ns(x, knots = 7)", "inside its range, 1 to 6"},
      {"y ~ scale(x * 0)", "do not vary"},
      {"y ~ relevel(b, 'uu')", "Did you mean 'u'?"},
  };
  for (const auto& [formula, words] : cases) {
    EXPECT_THAT(refusal(formula, six_rows()), HasSubstr(words)) << formula;
  }
}

TEST(Expressions, ComputeAsRDoes) {
  const std::vector<std::pair<std::string, Values>> cases{
      {"-x^2 + 2^-1", {-0.5, -3.5, -8.5, -15.5, -24.5, -35.5}},
      {"z - x - x / 2 / x", {-0.5, 1.5, 5.5, 11.5, 19.5, 29.5}},
      {"-x %% 4", {3, 2, 1, 0, 3, 2}},
      {"-x %/% 4", {-1, -1, -1, -1, -2, -2}},
      {"x %in% 2:3 | a == 'p' & !l", {1, 1, 1, 0, 0, 0}},
      {"b %in% c('u', 'w')", {1, 1, 0, 0, 1, 1}},
      {"factor(x) == '2'", {0, 1, 0, 0, 0, 0}},
      {"ifelse(x > 4, sqrt(x - 5), -l)", {0, 0, -1, -1, 0, 1}},
      {"pmin(x, 5, z / 2) + pmax(x, NA, na.rm = TRUE)", {1.5, 4, 6, 8, 10, 11}},
      {"round(x / 2) + signif(z, 1)", {1, 5, 11, 22, 22, 43}},
      {"log(base = 2, 2^x) + log(exp(x))", {2, 4, 6, 8, 10, 12}},
      {"is.na(cut(x, c(1, 3, 5)))", {1, 0, 0, 0, 0, 1}},
      {"cut(x, c(1, 3, 6), FALSE, TRUE, right = FALSE)", {1, 1, 2, 2, 2, 2}},
      {"relevel(factor(b), 'w')", {2, 2, 3, 3, 1, 1}},
      {"ifelse(l, '007', '2.5')", {2.5, 2.5, 7, 7, 7, 7}},
      {"x - mean(x) + median(z) * min(x)", {10, 11, 12, 13, 14, 15}},
      {"3.5 * scale(sqrt(z))^2", {6.25, 2.25, 0.25, 0.25, 2.25, 6.25}},
  };
  const Table data = six_rows();
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(matrix_of(learn("y ~ as.numeric(" + text + ")", data)).columns.at(1),
                Pointwise(DoubleNear(1e-13), expected))
        << text;
  }
}

TEST(Expressions, LogarithmsAreWithinAnUlpOfTheLibrary) {
  Values x{5e-324, 1e-310, 1, 1 + 1e-15, 1.7e308};
  for (int i = -3000; i <= 3000; ++i) x.push_back(std::pow(1.0001, i * std::abs(i) / 2.0));
  Table data;
  data.add("x", x);
  const Values logs = matrix_of(learn("x ~ log(x)", data)).columns.at(1);
  for (std::size_t i = 0; i < x.size(); ++i) {
    ASSERT_NEAR(logs[i], std::log(x[i]), 0x1p-52 * std::abs(std::log(x[i]))) << x[i];
  }
}

TEST(Bases, MatchRWithinTheDataAndBeyondAfterSaving) {
  const std::vector<std::pair<std::string, std::vector<Values>>> cases{
      {"ns(x, 3)",
       {{0.2069210669726, 0.04131897259382, -0.6473561430793},
        {-0.5455191765642, 0.5871720592656, 0.4793934681182},
        {0.3385981095915, -0.3570624604309, 1.167962674961}}},
      {"ns(x, df = 3, intercept = TRUE)",
       {{-0.8332383983819, 0.2997748521335, -0.5293032676297},
        {0.6743216678023, 0.4325713641515, 0.3944063652805},
        {-0.393354306218, -0.204714248136, 1.144929620253}}},
      {"ns(x, knots = 9, Boundary.knots = c(3, 20))",
       {{-0.6156173189722, 0.506881908809, -0.4650588547183},
        {0.3737676579474, -0.2321194782475, 2.889500018936}}},
      {"bs(x, df = 5)",
       {{-8.29, 0.09142857142857, 0},
        {1.332857142857, 0.6371428571429, -0.02191558441558},
        {-0.04285714285714, 0.2595238095238, 0.3961407910272},
        {0, 0.01190476190476, -2.172027610819},
        {0, 0, 2.797802404207}}},
      {"bs(x, knots = c(5, 12), degree = 1)",
       {{-1, 0.4285714285714, 0}, {0, 0.5714285714286, -0.3529411764706}, {0, 0, 1.352941176471}}},
      {"poly(x, 3)",
       {{-0.5426488617097, -0.09356014857064, 0.879465396564},
        {0.9809249196013, -0.330641125668, 1.581715655223},
        {-1.999570674021, 0.4181997938045, 3.314783628787}}},
      {"poly(x, 2, raw = TRUE)", {{-3, 9, 35}, {9, 81, 1225}}},
      {"scale(x)", {{-1.435713937316, -0.2475368857442, 2.326846725995}}},
      {"scale(x, center = FALSE)", {{-0.1885551574581, 0.5656654723744, 2.199810170345}}},
      {"ns(pmax(x, 7), 3)",
       {{0, -0.1485261715702, -0.6875344949933},
        {0, 0.4682572563262, 0.4485926042734},
        {0, -0.2758888328649, 1.23894189072}}},
  };
  Table data;
  data.add("x", {1, 2, 4, 7, 11, 16, 22, 29, kNA}).add("y", {0, 0, kNA, 0, 0, 0, 0, kNA, 0});
  Table fresh;
  fresh.add("x", {-3, 9, 35});
  for (const auto& [term, expected] : cases) {
    const std::string saved = learn("y ~ 0 + " + term, data).design.to_json().dump();
    const Matrix matrix = predicted(Design::from_json(nlohmann::json::parse(saved)), fresh);
    ASSERT_EQ(matrix.columns.size(), expected.size()) << term;
    for (std::size_t j = 0; j < expected.size(); ++j) {
      EXPECT_THAT(matrix.columns[j], Pointwise(DoubleNear(1e-11), expected[j])) << term;
    }
  }
}

TEST(Bases, PolynomialsOfTimestampsAreOrthonormal) {
  Values seconds;
  for (int i = 0; i < 500; ++i) seconds.push_back(1.7e9 + (i * i));
  Table data;
  data.add("t", seconds);
  const Matrix matrix = matrix_of(learn("t ~ 0 + poly(t, 12)", data));
  for (std::size_t j = 0; j < 12; ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      double product = 0;
      for (int i = 0; i < 500; ++i) product += matrix.columns[j][i] * matrix.columns[k][i];
      EXPECT_NEAR(product, j == k ? 1 : 0, 1e-12);
    }
  }
}

TEST(Levels, FollowTheirCalls) {
  const std::vector<std::pair<std::string, Labels>> cases{
      {"factor(z)", {"1", "4", "9", "16", "25", "36"}},
      {"factor(x %/% 3 * 1e5 / 3)", {"0", "33333.3333333333", "66666.6666666667"}},
      {"factor(l * 1e5)", {"0", "1e+05"}},
      {"factor(ifelse(l, 0.1 + 0.2, pmin(x - 1, 0.3)))", {"0", "0.3"}},
      {"factor(b, levels = c('w', 'none', 'u'))", {"w", "u"}},
      {"factor(x, 1:3, c('b', 'a', 'b'))", {"b", "a"}},
      {"factor(b, labels = 'L')", {"L1", "L2", "L3"}},
      {"relevel(b, ref = 3)", {"w", "u", "v"}},
      {"relevel(factor(x %/% 3), ref = '1')", {"1", "0", "2"}},
      {"cut(x, 2)", {"(0.995,3.5]", "(3.5,6]"}},
      {"cut(x, c(-Inf, 2, Inf))", {"(-Inf,2]", "(2, Inf]"}},
      {"cut(z, seq(1, 41, by = 20), include.lowest = TRUE)", {"[1,21]", "(21,41]"}},
  };
  for (const auto& [term, expected] : cases) {
    EXPECT_EQ(learn("y ~ " + term, six_rows()).design.layout().levels.at(0), expected) << term;
  }
}

TEST(Levels, SortAsAnEnglishDictionary) {
  const std::vector<Labels> cases{
      {"_x", "<25", ">35", "1-1.5l", "25-29", "a",  "A",  "a b", "a_b",  "a-b", "a10", "a2", "ad",
       "æ",  "af",  "B",   "e",      "é",     "Ea", "éa", "eb",  "Łódź", "m",   "sr",  "ß",  "st"},
      {"-1", "2.5", "007", "10", "089"},
  };
  for (const Labels& sorted : cases) {
    Table data;
    data.add_text("g", {sorted.rbegin(), sorted.rend()}).add("y", Values(sorted.size()));
    EXPECT_EQ(learn("y ~ factor(g)", data).design.layout().levels.at(0), sorted);
  }
}

TEST(Limits, AllowLongFormulas) {
  const auto [data, sum] = many_columns(5000);
  EXPECT_EQ(matrix_of(learn("y ~ " + sum, data)).names.size(), 5001);
  EXPECT_EQ(matrix_of(learn("y ~ I(" + sum + ")", data)).columns.at(1), (Values{12502500, 0}));
  EXPECT_EQ(names("y ~ (x1 + x2)^1000000000", data), "(Intercept) x1 x2 x1:x2");
  EXPECT_EQ(names("y ~ x1" + repeated(":x1", 100'000), data), "(Intercept) x1");
}

TEST(Limits, RefuseHugeFormulas) {
  const auto [data, sum] = many_columns(40);
  const Pairs cases{
      {"(" + sum + ")^20", "too many terms"},
      {repeated("(", 100'000), "nested"},
      {repeated("-", 100'000) + "x1", "nested"},
      {"I(x1" + repeated("^x1", 100'000) + ")", "nested"},
      {"I(x1" + repeated(" %in% 1", 100'000) + ")", "parentheses"},
      {"x1" + repeated(" + x1", 300'000), "bytes long"},
      {"I(x1 %in% 1:1e12)", "constants"},
      {"ns(x1, 1e9)", "from 1 to 200"},
      {"ns(x1, 200):ns(x2, 200)", "limit is 10000"},
      {"ns(x1, 200):ns(x2, 200):ns(x3, 200)", "over 1000000 columns"},
  };
  for (const auto& [right, words] : cases) {
    EXPECT_THAT(refusal("y ~ " + right, data), HasSubstr(words)) << right.substr(0, 40);
  }
}

/// Text that is nearly always a formula, though often a senseless one.
std::string random_expression(int depth) {
  static const Labels atoms{"x", "z",   "a",  "b",    "l",   "0", "1",
                            "2", "'u'", "NA", "TRUE", "1:3", "."};
  static const Labels operators{"+", "-", "*", "/", ":", "^", " %in% ", "==", ">", "&", "%%"};
  static const Labels functions{"",      "I",  "log", "factor", "relevel", "cut",    "scale",
                                "poly",  "ns", "bs",  "ifelse", "c",       "offset", "as.numeric",
                                "is.na", "sd", "seq", "pmin",   "round",   "-",      "!"};
  const int choice = *rc::gen::resize(100, rc::gen::inRange(0, depth == 0 ? 1 : 6));
  if (choice == 0) return *rc::gen::elementOf(atoms);
  std::string text = random_expression(depth - 1);
  if (choice == 1) return text + *rc::gen::elementOf(operators) + random_expression(depth - 1);
  for (int more = 3; more < choice; ++more) text += ", " + random_expression(depth - 1);
  return *rc::gen::elementOf(functions) + "(" + text + ")";
}

TEST(AnyFormula, IsRefusedOrGivesFiniteColumnsThatSavingKeeps) {
  const Table data = six_rows();
  EXPECT_TRUE(rc::check([&] {
    for (int round = 0; round < 30; ++round) {
      const std::string formula = "y ~ " + random_expression(1 + (round % 3));
      if (refusal(formula, data) != "(not refused)") continue;
      RC_LOG() << formula << '\n';
      const LearntDesign learnt = learn(formula, data);
      const Matrix matrix = matrix_of(learnt);
      for (const Values& column : matrix.columns) {
        RC_ASSERT(std::ranges::all_of(column, [](double x) { return std::isfinite(x); }));
      }
      const Design loaded = Design::from_json(learnt.design.to_json());
      RC_ASSERT(predicted(loaded, data).names == matrix.names);
      RC_ASSERT(predicted(loaded, data).columns == matrix.columns);
    }
  }));
}

}  // namespace
}  // namespace linkfit::testing
