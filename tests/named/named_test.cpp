// What the bindings use of the core. Expected values are from the algebra of each model.

#include "linkfit/named.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "linkfit/error.h"

namespace linkfit {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;
using Numbers = std::vector<double>;

/// The means of y at the three doses are 2, 5 and 11.
Table doses() {
  Table data;
  data.add("y", Numbers{1, 3, 4, 6, 9, 13}).add("x", Numbers{1, 2, 4, 3, 5, 7});
  data.add_text("dose", {"4", "4", "6", "6", "8", "8"});
  return data;
}

Numbers numbers(const Result& result, const std::string& key) {
  return std::get<Numbers>(
      std::ranges::find(result.tables[0].columns, key, &ResultColumn::key)->cells);
}

auto near(const Numbers& expected) { return Pointwise(DoubleNear(1e-9), expected); }

TEST(Named, OptionsGoByName) {
  const Spec spec = spec_of({{"formula", "y ~ x"}, {"family", "tweedie"}, {"power", 1.5}});
  EXPECT_EQ(spec_of(arguments_of(spec)).power, 1.5);
  EXPECT_EQ(spec_of({{"family", "gamma"}}, spec).power, std::nullopt);
  EXPECT_THAT([] { spec_of({{"famly", "gamma"}}); },
              ThrowsMessage<InputError>(HasSubstr("'family'")));
  EXPECT_THAT([] { spec_of({{"firth", "yes"}}); },
              ThrowsMessage<InputError>(HasSubstr("true or false")));
  const Table data = doses();
  const Model model = fit({.formula = "y ~ dose"}, data);
  EXPECT_THAT(numbers(ask("effects", model, data, {{"means", "dose"}}), "estimate"),
              near({2, 5, 11}));
  EXPECT_THAT([&] { ask("permute", model, data, {{"draws", -1.0}}); },
              ThrowsMessage<InputError>(HasSubstr("whole number")));
}

TEST(Named, MessagesSpellOptionsAsKeywords) {
  EXPECT_EQ(with_keywords("--zero-inflated and --hurdle, in 'a--b'."),
            "`zero_inflated` and `hurdle`, in 'a--b'.");
  EXPECT_EQ(with_keywords("Use --family negbin1, or a --link that suits, or --link"),
            "Use `family=\"negbin1\"`, or a `link` that suits, or `link`");
}

TEST(Named, NumbersAndLevelsStandForEachOther) {
  const Model by_level = fit({.formula = "y ~ dose"}, doses());
  EXPECT_THAT(numbers(ask("predict", by_level, Table().add("dose", Numbers{8, 4})), "fit"),
              near({11, 2}));
  const Model by_number = fit({.formula = "y ~ 0 + x"}, doses());
  EXPECT_THAT(numbers(ask("predict", by_number, Table().add_text("x", {"104"})), "fit"),
              near({177}));
  EXPECT_THROW(ask("predict", by_number, Table().add_text("x", {"many"})), InputError);
}

TEST(Coding, AContrastIsSavedWithTheModel) {
  const Contrast helmert{"dose", {"8", "6", "4"}, {".a", ".b"}, {0, 1, -1, 2, -1, -1}};
  const Model model =
      Model::load(fit({.formula = "y ~ dose", .contrasts = {helmert}}, doses()).save());
  EXPECT_EQ(model.coefficients()[2].term, "dose.b");
  EXPECT_THAT(numbers(model.summary(), "estimate"), near({6, 1.5, 2.5}));
  EXPECT_THAT(numbers(model.matrix(doses()), "dose.b"), ElementsAre(-1, -1, -1, -1, 2, 2));
  EXPECT_THROW(fit({.formula = "y ~ dose", .contrasts = {{"dose", {"4"}, {"1"}, {1}}}}, doses()),
               InputError);
}

TEST(Coding, AnExternalTermKeepsItsName) {
  Table data = doses();
  data.add("f(d)a", Numbers{0, 0, 1, 1, 0, 0}).add("f(d)b", Numbers{0, 0, 0, 0, 1, 1});
  const Spec spec{.formula = "y ~ `f(d)`", .externals = {{"f(d)", {"a", "b"}}}};
  const Model model = Model::load(fit(spec, data).save());
  EXPECT_EQ(model.coefficients()[1].term, "f(d)a");
  EXPECT_THAT(numbers(model.predict(data), "fit"), near({2, 2, 5, 5, 11, 11}));
  EXPECT_THAT([&] { (void)model.predict(doses()); },
              ThrowsMessage<InputError>(HasSubstr("f(d) was computed in R")));
  EXPECT_TRUE(understands("log(x + 1)", data.fields()));
  EXPECT_FALSE(understands("f(x)", data.fields()));
}

TEST(Coding, CentresCanComeFromAllTheRows) {
  Spec spec{.formula = "y ~ I(x - mean(x))", .where = "x < 3"};
  EXPECT_NEAR(fit(spec, doses()).coefficients()[0].estimate, 2, 1e-9);
  spec.learn_before_where = true;
  EXPECT_NEAR(fit(spec, doses()).coefficients()[0].estimate, (2 * 22.0 / 6) - 1, 1e-9);
}

TEST(Pieces, AMatrixByRowsIsViewedWhereItLies) {
  const Numbers rows{1, 1, 3, 2, 4, 4, 6, 3, 9, 5, 13, 7};
  Table data;
  data.append({"y"}, {.values = rows.data(), .stride = 2}, 6)
      .append({"x"}, {.values = &rows[1], .stride = 2}, 6);
  EXPECT_EQ(fit({.formula = "y ~ x + log(x)"}, data).save(),
            fit({.formula = "y ~ x + log(x)"}, doses()).save());
}

TEST(Pieces, TheyAgreeWithThePoissonMeans) {
  const Table data = doses();
  const Model model = fit({.formula = "y ~ dose", .family = "poisson"}, data);
  EXPECT_THAT(numbers(model.covariance(), "dose6"),
              Pointwise(DoubleNear(1e-7), {-0.25, 0.35, 0.25}));
  EXPECT_THAT(numbers(model.fitted(data), "score"), near({-1, 1, -1, 1, -2, 2}));
  EXPECT_THAT(numbers(model.predict(data, {.interval = "none"}), "fit"),
              near({2, 2, 5, 5, 11, 11}));
  const std::vector<LinearTerm> terms = model.linear_terms();
  EXPECT_THAT(model.means_at(Numbers{terms[0].coefficient + terms[2].coefficient}, {}), near({11}));
  Table other;
  other.add("y", Numbers{1, 3, 4, 6, 9, 14}).add_text("dose", {"4", "4", "6", "6", "8", "8"});
  EXPECT_THROW((void)model.fitted(other), InputError);
}

TEST(Pieces, DroppingATermGivesTheSmallerFit) {
  const Table data = doses();
  const Result dropped =
      ask("drop1", fit({.formula = "y ~ x + dose", .family = "gamma"}, data), data);
  const Estimates smaller = fit({.formula = "y ~ dose", .family = "gamma"}, data).estimates();
  EXPECT_NEAR(numbers(dropped, "aic")[0], smaller.aic, 1e-6);
  EXPECT_NEAR(numbers(dropped, "residual_deviance")[0], smaller.deviance, 1e-8);
}

TEST(Html, TextStaysText) {
  std::ostringstream html;
  write(html,
        {.heading = {{"<b>", "a & \"b\""}},
         .tables = {{"t", "</table>", {{"k", "<i>", std::vector<std::string>{"<script>"}}}}}},
        Format::html);
  EXPECT_THAT(html.str(), HasSubstr("<b>&#60;b&#62;:</b> a &#38; &#34;b&#34;"));
  for (const char* tag : {"<script>", "<i>", "<caption></table>"})
    EXPECT_THAT(html.str(), testing::Not(HasSubstr(tag)));
}

}  // namespace
}  // namespace linkfit
