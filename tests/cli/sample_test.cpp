// Posteriors through the binary.

#include "cli/shell.h"

namespace linkfit::test {
namespace {

const std::string kSampling = " cold_fish.csv --family binomial --chains 2 --draws 100";

class Sampling : public Shell {};

TEST_F(Sampling, SavesTheDrawsThatItSummarises) {
  const std::string command = "linkfit sample 'Alive ~ Time'" + kSampling;
  for (const std::string file : {"draws.csv", "draws.parquet"}) {
    const Json slope = json(command + " --save-draws " + file)["posterior"][1];
    const Json saved = json("linkfit fit 'Time ~ 1' " + file);
    EXPECT_EQ(saved["nobs"], 200);
    EXPECT_NEAR(saved["coefficients"][0]["estimate"], slope["mean"], 1e-12);
  }
  EXPECT_THAT(get("draws.csv"),
              StartsWith(".chain,.iteration,(Intercept),Time,lp__,energy__,divergent__\n1,1,"));
  expect_failure(command + " --save-draws draws.txt", 2, ".parquet");
  expect_failure(command + " --save-draws cold_fish.csv", 2, "cold_fish.csv");
  expect_failure(command + " --prior 'time=normal(0,1)'", 2, "'Time'");
}

TEST_F(Sampling, PredictsAtValuesUnderItsPriors) {
  const Json rows = json("linkfit sample 'Alive ~ Time'" + kSampling +
                         " --prior 'Time=normal(-1,1e-6)' --at Time=2,6 --type link")["rows"];
  ASSERT_EQ(rows.size(), 2);
  EXPECT_NEAR(rows[0]["fit"].get<double>() - rows[1]["fit"].get<double>(), 4, 1e-5);
}

TEST_F(Sampling, ComparesByLooAsAicDoesOnManyRows) {
  const std::string command = "linkfit compare 'Alive ~ 1' 'Alive ~ Time'";
  const Json aic = json(command + " cold_fish.csv --family binomial")["models"];
  const Json loo = json(command + kSampling + " --method loo --prior 'Time=normal(0,1)'")["models"];
  for (const int i : {0, 1})
    EXPECT_NEAR(loo[i]["elpd_loo"], -aic[i]["aic"].get<double>() / 2, 0.75);
  EXPECT_EQ(loo[1]["elpd_diff"], 0);
  expect_failure(command + kSampling + " --method loo --prior 'Age=flat'", 2, "none of the models");
}

TEST_F(Sampling, PlotsAPosterior) {
  text("linkfit plot 'Alive ~ Time'" + kSampling + " --kind trace -o a.svg");
  EXPECT_THAT(get("a.svg"), StartsWith("<?xml"));
}

}  // namespace
}  // namespace linkfit::test
