// How designs meet data: rows left out, faults, batches, threads, prediction and saving.

#include <array>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <utility>

#include "formula/fixtures.h"

namespace linkfit::testing {
namespace {

using nlohmann::json;
using Places = std::vector<std::size_t>;

/// Shows a table's batches as copies that last only for their visit.
class Stream final : public Source {
 public:
  explicit Stream(const Table& table) : table_(table) {}
  [[nodiscard]] const std::vector<Field>& fields() const override { return table_.fields(); }
  void scan(const std::function<void(const Batch&)>& visit) const override {
    table_.scan([&](Batch batch) {
      std::vector<std::vector<char>> copies;
      for (Column& column : batch.columns) {
        const std::size_t size = with_values(column, [](auto* values) { return sizeof(*values); });
        const auto* bytes = static_cast<const char*>(column.values);
        column.values = copies.emplace_back(bytes, bytes + (size * batch.rows)).data();
      }
      visit(batch);
    });
  }

 private:
  const Table& table_;
};

Table joined(const std::vector<Table>& parts) {
  std::vector<Batch> batches;
  batches.reserve(parts.size());
  for (const Table& part : parts) batches.push_back(part.resident()->at(0));
  return {parts[0].fields(), batches};
}

/// Rows [first, last) of the same endless data, with text coded as it comes.
Table simulated(int first, int last) {
  Values y;
  Values x;
  Values k;
  std::vector<std::optional<std::string>> g;
  for (int row = first; row < last; ++row) {
    y.push_back(row % 7);
    x.push_back(row % 1001 == 5 ? kNA : 2 + std::sin(row));
    k.push_back(row * 7 % 300);
    g.emplace_back(row == 69'000 ? "rare" : std::string(1, static_cast<char>('e' - (row % 5))));
    if (row % 997 == 3) g.back().reset();
  }
  Table data;
  data.add("y", y).add("x", x).add("k", k).add_text("g", g);
  return data;
}

Table with_column(const std::string& name, const Values& values) {
  Table data = six_rows();
  data.add(name, values);
  return data;
}

TEST(Rows, AreLeftOutAndCounted) {
  Table data = with_column("m", {kNA, 1, 1, 1, 1, kNA});
  data.add("w", {0, 0, 1, 1, 2, 1}).add("unused", Values(6, kNA));
  const LearntDesign learnt = learn(
      DesignSpec{.formulas = {"y ~ b + m + unused - unused"}, .weights = "w", .where = "x != 6"},
      data);
  EXPECT_EQ(matrix_of(learnt).rows, (Places{2, 3, 4}));
  EXPECT_THAT(matrix_of(learnt).names, ElementsAre("(Intercept)", "bw", "m"));
  EXPECT_EQ(learnt.rows.kept, 3);
  EXPECT_EQ(learnt.rows.incomplete, 1);
  EXPECT_EQ(learnt.rows.weightless, 1);
  EXPECT_EQ(learnt.rows.excluded, 1);
  EXPECT_THAT(learnt.rows.incomplete_in, ElementsAre("m"));
  EXPECT_THAT(refusal("y ~ unused", data), HasSubstr("6 have a missing value in unused"));
}

TEST(Rows, FollowValidityBitmaps) {
  const std::array<std::int64_t, 4> numbers{1, 2, 3, 4};
  const std::array<std::uint8_t, 4> codes{0, 200, 1, 1};
  const std::array<std::uint8_t, 2> valid{0b0100'0000, 0b0000'1011};
  const auto labels = std::make_shared<const Labels>(Labels{"a", "b"});
  const Table data({{"y"}, {"g", Kind::text}},
                   {{4,
                     {{Storage::int64, numbers.data(), valid.data(), 8},
                      {Storage::uint8, codes.data(), valid.data(), 6, labels}}}});
  EXPECT_EQ(matrix_of(learn("y ~ g", data)).rows, (Places{0, 3}));
}

TEST(Rows, WithFaultsAreRefusedByNameAndNumber) {
  const auto with = [](double value) { return with_column("v", {1, 1, 1, value, 1, 1}); };
  const auto option = [](std::string DesignSpec::* member) {
    DesignSpec spec = spec_of("y ~ x");
    spec.*member = "v";
    return spec;
  };
  EXPECT_THAT(refusal("y ~ v", with(kInf)), HasSubstr("'v' is Inf in row 4."));
  EXPECT_THAT(refusal("y ~ log(v)", with(0)), HasSubstr("'log(v)' is -Inf in row 4, where v is 0"));
  for (const char* formula : {"y ~ log(v)", "sqrt(v) ~ x", "y ~ I(log(v * x) > 0)",
                              "y ~ cut(log(v * x), c(-1, 1, 9))", "y ~ ns(log(v * x), 2)"}) {
    EXPECT_THAT(refusal(formula, with(-1)), HasSubstr("not defined in row 4")) << formula;
  }
  EXPECT_THAT(refusal("cbind(y, v) ~ x", with(-1)), HasSubstr("'v' is -1 in row 4. The counts"));
  EXPECT_THAT(refusal("Surv(y, v) ~ x", with(3)), HasSubstr("'v' is 3 in row 4. An event"));
  EXPECT_THAT(refusal(option(&DesignSpec::weights), with(-2)), HasSubstr("-2 in row 4. A weight"));
  EXPECT_THAT(refusal(option(&DesignSpec::freq), with(1.5)), HasSubstr("1.5 in row 4. A freq"));
  EXPECT_THAT(refusal(option(&DesignSpec::exposure), with(0)), HasSubstr("0 in row 4. An expos"));
  EXPECT_THAT(refusal(option(&DesignSpec::offset), with(-kInf)), HasSubstr("-Inf in row 4"));
}

TEST(Rows, ThatAreLeftOutMayHaveFaults) {
  Table data = with_column("v", {1, -1, 0, kInf, 2, 3});
  data.add("m", {1, kNA, 1, 1, 1, 1}).add("w", {1, 1, 0, 1, 1, 1});
  const DesignSpec spec{.formulas = {"y ~ log(v) + m"}, .weights = "w", .where = "x != 4"};
  EXPECT_EQ(matrix_of(learn(spec, data)).rows, (Places{0, 4, 5}));
}

TEST(Responses, TakeEveryForm) {
  const Table data = with_column("status", {1, 2, 2, 1, 1, 2});
  const LearntDesign pair = learn("cbind(y - 1, x - 2 + (x == 1)) ~ 1", data);
  EXPECT_EQ(pair.rows.weightless, 1);
  EXPECT_EQ(matrix_of(pair).first, (Values{2, 3, 0, 4, 8}));
  EXPECT_EQ(matrix_of(pair).second, (Values{0, 1, 2, 3, 4}));
  for (const std::string event : {"status", "status == 2", "event = status - 1"}) {
    EXPECT_EQ(matrix_of(learn("Surv(y, " + event + ") ~ x", data)).second,
              (Values{0, 1, 1, 0, 0, 1}));
  }
  EXPECT_EQ(
      matrix_of(learn(DesignSpec{.formulas = {"Surv(y, status) ~ 1"}, .where = "status < 2"}, data))
          .second,
      (Values{0, 0, 0}));
  const LearntDesign logical = learn("x > 0 ~ 1", data);
  EXPECT_THAT(logical.design.layout().levels.at(0), ElementsAre("FALSE", "TRUE"));
  EXPECT_EQ(matrix_of(logical).first, Values(6, 1));
}

TEST(Spellings, AreMergedOnlyWhereThatIsSafe) {
  Table data = six_rows();
  data.add_text("smokes", {"Yes", "no", "YES", "No", "yes", "no"})
      .add_text("town", {"Ély", "ély", "York", "York", "York", "York"});
  EXPECT_EQ(matrix_of(learn("y ~ smokes", data)).columns.at(1), (Values{1, 0, 1, 0, 1, 0}));
  EXPECT_EQ(matrix_of(learn("y ~ I(smokes == 'Yes')", data)).columns.at(1),
            (Values{1, 0, 1, 0, 1, 0}));
  EXPECT_EQ(matrix_of(learn("town ~ x", data)).first, (Values{0, 0, 1, 1, 1, 1}));
  for (const char* formula : {"y ~ town", "y ~ I(town == 'Ély')"}) {
    EXPECT_THAT(refusal(formula, data), AllOf(HasSubstr("'ély'"), HasSubstr("only in case")));
  }
  EXPECT_EQ(matrix_of(learn("y ~ factor(town)", data)).names.size(), 3);
}

TEST(Columns, ThatCannotServeAreRefused) {
  const Table rows = six_rows();
  std::vector<Field> fields = rows.fields();
  fields[1].doubt = "These look like dates.";
  fields[4].name = "x";
  const Table data(fields, *rows.resident());
  EXPECT_EQ(refusal("y ~ a", data), "These look like dates.");
  EXPECT_EQ(matrix_of(learn("y ~ factor(a)", data)).names.size(), 2);
  EXPECT_THAT(refusal("y ~ x", data), HasSubstr("several columns named 'x'"));
  EXPECT_THAT(refusal(DesignSpec{.formulas = {"y ~ b"}, .where = "!l"}, data),
              HasSubstr("'b' has only the level 'u'"));

  const std::vector<std::int64_t> codes{0, 1, 0, 1, std::int64_t{1} << 32, 0};
  Table coded = six_rows();
  coded.add_factor("g", std::span(codes), {"a", "b"});
  EXPECT_THAT(refusal("y ~ g", coded), HasSubstr("in row 5, but only 2 labels"));
}

TEST(Columns, AreLimitedInNumber) {
  Values row(100'000);
  for (std::size_t i = 0; i < row.size(); ++i) row[i] = static_cast<double>(i);
  Table data;
  data.add("i", row);
  const auto refused = [&](const std::string& right) { return refusal("i ~ " + right, data); };
  EXPECT_THAT(refused("factor(i)"), HasSubstr("100000 levels in 100000 rows"));
  EXPECT_THAT(refused("factor(i %% 2000):factor(i %% 999)"), HasSubstr("combinations of levels"));
  EXPECT_THAT(refused("factor(i %% 11000) + factor(i %% 10500)"), HasSubstr("limit is 10000"));
  EXPECT_THAT(refused("factor(i %% 50000) + factor(i %% 5000)"), HasSubstr("their product"));
  EXPECT_EQ(learn("i ~ factor(i %% 50000)", data).design.layout().levels.at(0).size(), 50'000);
}

TEST(Columns, AreViewedWhereTheyLie) {
  const std::vector<float> x{1, 2, 3};
  const std::vector<std::int16_t> codes{3, 0, 1};
  Table data;
  data.add("x", std::span(x)).add_factor("g", std::span(codes), {"low", "mid", "none", "high"});
  learn("x ~ relevel(factor(g), 'mid')", data).frames.scan([&](std::span<const Frame> frames) {
    EXPECT_EQ(frames[0].numbers[0].values, x.data());
    EXPECT_EQ(frames[0].factors[0].codes.values, codes.data());
    EXPECT_THAT(frames[0].factors[0].level_of_code, ElementsAre(1, 0, -1, 2));
    EXPECT_TRUE(frames[0].keep.empty());
  });
}

TEST(Batches, MergeTheirOrdersOfLabels) {
  const std::vector<std::int8_t> codes{0, 1};
  std::vector<Table> parts(3);
  parts[0].add_factor("g", std::span(codes), {"low", "high"});
  parts[1].add_factor("g", std::span(codes), {"mid", "high"});
  parts[2].add_factor("g", std::span(codes), {"high", "extreme"});
  const Table data = joined(parts);
  const LearntDesign learnt = learn("g ~ 1", data);
  EXPECT_THAT(learnt.design.layout().levels.at(0), ElementsAre("low", "mid", "high", "extreme"));
  EXPECT_EQ(matrix_of(learnt).first, (Values{0, 2, 1, 2, 2, 3}));
}

TEST(Batches, AndThreadsAndStreamingChangeNothing) {
  const DesignSpec spec{
      .formulas = {"y ~ x + g + ns(x, 3) + poly(log(x), 2) + factor(k %% 3) + offset(scale(k))"},
      .where = "k != 7"};
  const Table whole = simulated(0, 70'000);
  std::vector<Table> parts{simulated(0, 0), simulated(0, 40'001), simulated(0, 0)};
  for (int row = 40'001; row < 70'000; row += 131) parts.push_back(simulated(row, row + 131));
  const Table split = joined(parts);
  const Stream stream(split);
  const Matrix expected = matrix_of(learn(spec, whole));
  EXPECT_THAT(expected.names, ::testing::Contains("grare"));
  Workers several(7);
  for (const Source* source : std::array<const Source*, 2>{&split, &stream}) {
    const LearntDesign learnt = Design::learn(spec, *source, Design::Check::always, several);
    const Matrix matrix = matrix_of(learnt);
    EXPECT_TRUE(matrix == matrix_of(learn(spec, *source)));
    EXPECT_TRUE(matrix.rows == expected.rows && matrix.first == expected.first);
    ASSERT_EQ(matrix.names, expected.names);
    double farthest = 0;
    for (std::size_t j = 0; j < matrix.columns.size(); ++j) {
      for (std::size_t i = 0; i < matrix.rows.size(); ++i) {
        farthest = std::max(farthest, std::abs(matrix.columns[j][i] - expected.columns[j].at(i)));
      }
    }
    EXPECT_LT(farthest, 1e-13);
  }
  EXPECT_THAT(refusal("y ~ log(g != 'rare')", stream), HasSubstr("in row 69001, where g is rare"));
}

TEST(Transforms, LearnFromRepeatedRowsAndFromFilteredOnes) {
  const std::string formula = "y ~ scale(x) + poly(x, 2) + ns(x, 3)";
  Table counted;
  counted.add("x", {1, 2, 4, 8, 9, 50, 70}).add("n", {3, 1, 2, 1, 1, 0, 1}).add("y", Values(7));
  Table repeated;
  repeated.add("x", {1, 1, 1, 2, 4, 4, 8, 9}).add("y", Values(8));
  const Matrix matrix = predicted(
      learn(DesignSpec{.formulas = {formula}, .freq = "n", .where = "x < 60"}, counted).design,
      repeated);
  const Matrix expected = matrix_of(learn(formula, repeated));
  for (std::size_t j = 0; j < expected.columns.size(); ++j) {
    EXPECT_THAT(matrix.columns.at(j), Pointwise(DoubleNear(1e-14), expected.columns[j]));
  }
}

TEST(Trust, SkipsOnlyPlainPredictorsThatLookClean) {
  Values x(50'000, 1.0);
  Values y(50'000, 1.0);
  Table data;
  data.add("x", std::span(x)).add("y", std::span(y));
  const auto rows = [&] {
    return Design::learn(spec_of("y ~ x"), data, Design::Check::on_trust, one_thread()).rows;
  };
  x[1000] = kNA;
  y[2000] = kNA;
  EXPECT_TRUE(rows().unchecked);
  EXPECT_EQ(rows().incomplete, 1);
  y[1000] = kInf;  // in a row that a full check leaves out
  EXPECT_FALSE(rows().unchecked);
  y[1000] = 1;
  x[0] = kNA;
  EXPECT_FALSE(rows().unchecked);
  EXPECT_EQ(rows().incomplete, 3);
}

TEST(Prediction, KeepsTheCodingAndRefusesWhatIsNew) {
  const Design design =
      learn(DesignSpec{.formulas = {"y ~ b + factor(x %/% 4)"}, .weights = "y", .exposure = "z"},
            six_rows())
          .design;
  Labels inputs;
  for (const Field& field : design.inputs()) inputs.push_back(field.name);
  EXPECT_THAT(inputs, ElementsAre("b", "x", "z"));
  const auto fresh = [](const char* b, double x) {
    Table data;
    data.add("z", {1, 1}).add("x", {5, x}).add_text("b", {"w", b});
    return data;
  };
  EXPECT_THAT(predicted(design, fresh("new", kNA)).columns,
              ElementsAre(Values{1}, Values{0}, Values{1}, Values{1}));
  const auto refused = [&](const Table& data) {
    return refusal_of([&] { predicted(design, data); });
  };
  EXPECT_THAT(refused(fresh("new", 1)), HasSubstr("'b' is 'new' in row 2"));
  EXPECT_THAT(refused(fresh("u", 8)), HasSubstr("is '2' in row 2"));
  Table numbers;
  numbers.add("x", {1}).add("b", {1});
  EXPECT_THAT(refused(numbers), HasSubstr("'b' holds numbers, but the model was fitted on text"));
  Table partial;
  partial.add("x", {1}).add_text("b", {"u"});
  EXPECT_THAT(refused(partial), HasSubstr("no column 'z'"));
}

TEST(Saving, KeepsItsFormat) {
  const DesignSpec spec{.formulas = {"l ~ b + scale(x, scale = FALSE)"}, .exposure = "z"};
  EXPECT_EQ(learn(spec, six_rows()).design.to_json(), json::parse(R"json({
    "formulas": ["l ~ b + scale(x, scale = FALSE)"],
    "exposure": "z",
    "columns": {"l": "logical", "b": "text", "x": "number", "z": "number"},
    "learnt": {"scale(x, scale = FALSE)": [3.5, 1]},
    "levels": {"b": ["u", "v", "w"]},
    "response_levels": ["FALSE", "TRUE"]})json"));
}

TEST(Saving, DamageIsRefusedOrHarmless) {
  const Table data = six_rows();
  const json saved =
      learn("a ~ . + ns(x, 2) + poly(z, 2) + cut(x, 2) + as.numeric(factor(b)) + factor(z)", data)
          .design.to_json();
  const json flat = saved.flatten();
  const json junk = json::parse(R"([null, -1, 1e308, "", "u", "logical", [], [1], ["u"], {}])");
  int refused = 0;
  for (const auto& leaf : flat.items()) {
    for (json::json_pointer place(leaf.key()); !place.empty(); place.pop_back()) {
      for (const json& value : junk) {
        json damaged = saved;
        damaged[place] = value;
        try {
          const Matrix matrix = predicted(Design::from_json(damaged), data);
          EXPECT_EQ(matrix.columns.size(), matrix.names.size());
        } catch (const InputError&) {
          ++refused;
        }
      }
    }
  }
  EXPECT_GT(refused, 0);
  for (const json& value : junk) {
    EXPECT_THAT(refusal_of([&] { Design::from_json(value); }), HasSubstr("damaged"));
  }
  json unsorted = saved;
  unsorted["learnt"]["ns(x, 2)"][1] = 99;
  EXPECT_THAT(refusal_of([&] { Design::from_json(unsorted); }), HasSubstr("'ns(x, 2)'"));
}

}  // namespace
}  // namespace linkfit::testing
