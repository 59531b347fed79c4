// Penalties through the binary.

#include "cli/shell.h"

namespace linkfit::test {
namespace {

class Penalties : public Shell {
 protected:
  const std::string claims =
      " 'claims ~ age + region' claims.csv --family poisson --exposure years";
};

TEST_F(Penalties, TheChosenModelIsSavedAndFitsAgain) {
  const Json path =
      json("linkfit path" + claims + " --steps 12 --folds 3 --choose 1se --save m.json -o p.svg");
  EXPECT_THAT(get("p.svg"), StartsWith("<?xml"));
  const Json again = json("linkfit fit m.json claims.csv");
  EXPECT_EQ(again["lambda"], path["lambda_1se"]);
  EXPECT_TRUE(again["coefficients"][1]["p_value"].is_null());
  const auto step = std::ranges::find(path["path"], path["lambda_1se"],
                                      [](const Json& own) { return own["lambda"]; });
  ASSERT_NE(step, path["path"].end());
  EXPECT_NEAR((*step)["deviance"].get<double>(), again["deviance"].get<double>(), 1e-6);
  EXPECT_THAT(text("linkfit fit m.json claims.csv"), testing::Not(HasSubstr("p-value")));
  EXPECT_THAT(text("linkfit predict m.json claims.csv"), testing::Not(HasSubstr("Std. error")));
}

TEST_F(Penalties, OtherCommandsSayWhyNot) {
  for (const std::string command : {"anova", "suggest", "sample", "compare"})
    expect_failure("linkfit " + command + (command == "compare" ? " 'claims ~ age'" : "") + claims +
                       " --lambda 0.1",
                   2, "penal");
  expect_failure("linkfit fit" + claims + " --lambda 0.1 --lambda 0.2", 2, "Use path");
  expect_failure("linkfit fit" + claims + " --l1-ratio 0.5", 2, "--lambda");
  expect_failure("linkfit path" + claims + " --save m.json", 2, "--folds");
}

}  // namespace
}  // namespace linkfit::test
