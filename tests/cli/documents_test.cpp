// Advice, figures and reports through the binary.

#include "cli/shell.h"

namespace linkfit::test {
namespace {

class Documents : public Shell {};

TEST_F(Documents, PlotWritesTheFormatOfItsEnding) {
  for (const auto& [file, start] :
       {std::pair("a.svg", "<?xml"), {"a.PNG", "\x89PNG"}, {"a.pdf", "%PDF"}}) {
    EXPECT_EQ(json("linkfit plot" + kFish + " -o " + file)["file"], file);
    EXPECT_THAT(get(file), StartsWith(start));
  }
}

TEST_F(Documents, AFailureLeavesTheOldFile) {
  put("a.png", "old");
  expect_failure("linkfit plot" + kFish + " -o a.png --kind rootogram", 2, "whole counts");
  expect_failure("linkfit plot" + kFish + " -o a.png --kind fits", 2, "'fit'");
  expect_failure("linkfit plot" + kFish + " -o a.png --kind surface --x Time", 2, "no use for --x");
  expect_failure("linkfit report" + kFish + " -o a.png --group Tank", 2, "Tank");
  EXPECT_EQ(get("a.png"), "old");
  expect_failure("linkfit plot" + kFish + " -o a.jpg", 2, ".svg, .png or .pdf");
  expect_failure("linkfit report" + kFish, 2, "-o report.html");
  expect_failure("linkfit report" + kFish + " -o cold_fish.csv", 2, "cold_fish.csv");
}

TEST_F(Documents, TheReportsOwnCommandMakesItAgain) {
  text("linkfit report" + kFish + " --level 0.9 -o a.html");
  const std::string page = get("a.html");
  EXPECT_THAT(page, HasSubstr("<code>linkfit report &#39;Alive ~ Time&#39; cold_fish.csv --family "
                              "binomial --level 0.9 -o a.html</code>"));
  text("linkfit report" + kFish + " --level 0.9 -o a.html");
  EXPECT_EQ(get("a.html"), page);
}

TEST_F(Documents, VerdictsAreTruthValuesAndOptionsAreWords) {
  const Json checks = json("linkfit check" + kFish)["checks"];
  EXPECT_TRUE(checks.front()["ok"].is_null());  // the dispersion of 0/1 data
  EXPECT_EQ(checks.back()["ok"], true);         // 58 events for one slope
  EXPECT_THAT(text("linkfit check" + kFish + " --format csv"),
              HasSubstr(",NA,TRUE,\"There are 58 successes"));
  EXPECT_EQ(json("linkfit suggest 'Alive ~ Time' cold_fish.csv")["candidates"][0]["options"],
            Json({"--family", "binomial"}));
}

TEST_F(Documents, CompareRefusesWeightsOfTwoMeanings) {
  expect_failure(
      "linkfit compare 'cost ~ age' claims.csv --where 'cost > 0' --weights years --family "
      "gamma,lognormal",
      2, "--freq");
}

}  // namespace
}  // namespace linkfit::test
