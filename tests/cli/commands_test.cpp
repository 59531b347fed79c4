// The binary, run as a user runs it. Expected numbers are R's glm and predict.

#include <algorithm>
#include <cmath>

#include "cli/shell.h"

namespace linkfit::test {
namespace {

using testing::ElementsAre;
using testing::Not;

const std::string kFitFish = "linkfit fit 'Alive ~ Time' cold_fish.csv --family binomial";
const std::string kSaveFish = kFitFish + " --save fish.json";
const std::string kSaveRates =
    "linkfit fit 'claims ~ age + region' claims.csv --family poisson --exposure years "
    "--save rates.json";

class Cli : public Shell {
 protected:
  /// The age and region of each row that `--at` stands for.
  std::vector<std::string> points(const std::string& at) {
    const Json result = json("linkfit predict rates.json --at years=1 " + at);
    std::vector<std::string> found;
    for (const Json& row : result["rows"]) {
      found.push_back(row["age"].dump() + ' ' + row["region"].get<std::string>());
    }
    return found;
  }
};

TEST_F(Cli, FitsColdFish) {
  const Json fit = json(kFitFish);
  EXPECT_EQ(fit["nobs"], 160);
  const Json& terms = fit["coefficients"];
  EXPECT_NEAR(terms[0]["estimate"], 1.444698512415, 1e-7);
  EXPECT_NEAR(terms[1]["estimate"], -0.221914924834, 1e-7);
  EXPECT_NEAR(terms[0]["std_error"], 0.374621263024, 1e-7);
  EXPECT_NEAR(terms[1]["std_error"], 0.038859133493, 1e-7);
}

TEST_F(Cli, PrintsColdFishForPeople) {
  for (const std::string format : {"", " --format markdown", " --format latex"}) {
    EXPECT_THAT(text(kFitFish + format), AllOf(HasSubstr("1.44470"), HasSubstr("-0.22191"),
                                               HasSubstr("0.37462"), HasSubstr("0.03886")));
  }
  EXPECT_THAT(text(kFitFish + " --exponentiate"), HasSubstr("0.80098"));  // exp(-0.221915)
}

TEST_F(Cli, ReadsStandardInput) {
  EXPECT_EQ(json("cat cold_fish.csv | linkfit fit 'Alive ~ Time' - --family binomial"),
            json(kFitFish));
}

TEST_F(Cli, PassesDataOptionsToTheReader) {
  put("odd.csv", "a|b\ny|x\n1,5|0\n-9|1\n[none]|2\n2,5|3\n");
  const Json fit = json(
      "linkfit fit 'y ~ 1' odd.csv --skip 1 --delimiter '|' --decimal , --na -9 --na '[none]'");
  EXPECT_NEAR(fit["coefficients"][0]["estimate"], 2, 1e-12);
}

TEST_F(Cli, SendsNotesBesideCsvToStandardError) {
  put("gap.csv", "y,x\n1.5,1\n2.5,2\n4.1,3\nNA,4\n");
  const Outcome outcome = run("linkfit fit 'y ~ x' gap.csv --format csv");
  EXPECT_THAT(outcome.out, AllOf(StartsWith("term,estimate,"), Not(HasSubstr("Note"))));
  EXPECT_THAT(outcome.err, StartsWith("Note: "));
}

TEST_F(Cli, RefitsASavedModelUnderTheOptionsGiven) {
  const Json first = json(kSaveFish + " --where 'Time < 18'");
  EXPECT_EQ(json("linkfit fit fish.json cold_fish.csv"), first);
  const Json probit = json("linkfit fit fish.json cold_fish.csv --link probit --where ''");
  EXPECT_NEAR(probit["coefficients"][1]["estimate"], -0.132745843733, 1e-7);
  EXPECT_EQ(json("linkfit fit fish.json cold_fish.csv --family poisson")["link"], "log");
}

TEST_F(Cli, PredictsColdFishAtSixMinutes) {
  text(kSaveFish);
  EXPECT_NEAR(json("linkfit predict --at Time=6 fish.json")["rows"][0]["fit"], 0.528272052, 1e-7);
  EXPECT_NEAR(json("linkfit predict fish.json --at Time=0 --type link")["rows"][0]["fit"],
              1.444698512415, 1e-7);
  // 1.444699 + 0.674490 * 0.374621
  EXPECT_NEAR(
      json("linkfit predict fish.json --at Time=0 --type link --level 0.5")["rows"][0]["upper"],
      1.697376715, 1e-6);
}

TEST_F(Cli, PredictsAFileAndKeepsColumnsAsTyped) {
  text(kSaveRates);
  put("new.csv", "id,age,region,years\n1.50,30,north,2\n2,NA,north,2\n");
  const Json rows = json("linkfit predict rates.json --keep id --keep age new.csv")["rows"];
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0]["id"], "1.50");
  EXPECT_EQ(rows[0]["age"], 30);
  EXPECT_NEAR(rows[0]["fit"], 0.820940418067, 1e-7);
  EXPECT_TRUE(rows[1]["fit"].is_null());
}

TEST_F(Cli, PredictsFromAModelWithoutInputs) {
  text("linkfit fit 'Alive ~ 1' cold_fish.csv --family binomial --save mean.json");
  const Json rows = json("linkfit predict mean.json cold_fish.csv")["rows"];
  ASSERT_EQ(rows.size(), 160);
  EXPECT_NEAR(rows[159]["fit"], 58.0 / 160, 1e-9);
  EXPECT_NEAR(json("linkfit predict mean.json")["rows"].at(0)["fit"], 58.0 / 160, 1e-9);
}

TEST_F(Cli, AtStacksTheSameColumnsAndCrossesOthers) {
  text(kSaveRates);
  EXPECT_THAT(points("--at 'age = 30, region = west'"), ElementsAre("30 west"));
  EXPECT_THAT(points("--at age=30 age=40 --at region=west"), ElementsAre("30 west", "40 west"));
  EXPECT_THAT(points("--at=age=30 age=40 region=west"), ElementsAre("30 west", "40 west"));
  EXPECT_THAT(points("--at age=30,region=west --at region=east,age=40"),
              ElementsAre("30 west", "40 east"));
  EXPECT_THAT(points("--at age=30,40,region=west,east"),
              ElementsAre("30 west", "30 east", "40 west", "40 east"));
}

TEST_F(Cli, AtTakesAwkwardLevels) {
  put("g.csv", "y,g\n1.5,\"a, b\"\n2.5,\"a, b\"\n4.5,>=65\n5.5,>=65\n7.5,1\n8.5,1\n");
  text("linkfit fit 'y ~ g' g.csv --save g.json");
  const Json rows = json("linkfit predict g.json --at 'g=\"a, b\",>=65'")["rows"];
  EXPECT_NEAR(rows[0]["fit"], 2, 1e-9);
  EXPECT_NEAR(rows[1]["fit"], 5, 1e-9);
  EXPECT_NEAR(json("linkfit predict g.json --at g=1")["rows"][0]["fit"], 8, 1e-9);
}

TEST_F(Cli, PassesEachModelOptionOn) {
  const std::string claims = "linkfit fit 'claims ~ age' claims.csv --family poisson ";
  EXPECT_EQ(json(claims + "--zero-inflated '~ 1'")["zero_event"], "extra zero");
  const Json hurdle = json(claims + "--hurdle '~ years' --exponentiate");
  EXPECT_EQ(hurdle["zero_event"], "above zero");
  EXPECT_EQ(hurdle["zero_coefficients"][1]["term"], "years");
  EXPECT_TRUE(hurdle["zero_coefficients"][1].contains("ratio_lower"));
  const std::string spread = "linkfit fit 'cost ~ age' claims.csv --dispersion '~ years'";
  EXPECT_EQ(json(spread)["method"], "REML");
  EXPECT_EQ(json(spread + " --ml")["method"], "ML");
  // Firth's estimate of a proportion adds a half to the successes and to the failures.
  const Json firth = json("linkfit fit 'Alive ~ 1' cold_fish.csv --family binomial --firth");
  EXPECT_NEAR(firth["coefficients"][0]["estimate"], std::log(58.5 / 102.5), 1e-8);
}

TEST_F(Cli, AnotherFamilyDropsTheSavedFamilysOptions) {
  text("linkfit fit 'cost ~ age' claims.csv --family tweedie --power 1.4 --save cost.json");
  EXPECT_EQ(json("linkfit fit cost.json claims.csv --family tweedie")["power"], 1.4);
  EXPECT_EQ(json("linkfit fit cost.json claims.csv --family gaussian"),
            json("linkfit fit 'cost ~ age' claims.csv --family gaussian"));
}

TEST_F(Cli, PredictsQuantiles) {
  // The logs are 0 and 2 log 2: their mean and their deviation are both log 2.
  put("times.csv", "time\n1\n4\n");
  text("linkfit fit 'time ~ 1' times.csv --family lognormal --save times.json");
  const Json rows =
      json("linkfit predict times.json times.csv --type quantile --quantile 0.5 --quantile 0.975")
          ["rows"];
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[3]["row"], 2);
  EXPECT_NEAR(rows[0]["fit"], 2, 1e-7);
  EXPECT_NEAR(rows[1]["fit"], std::pow(2, 2.959963985), 1e-6);
}

TEST_F(Cli, SimulatesTheSameDrawsFromTheSameSeed) {
  text(kSaveRates);
  const std::string simulate =
      "linkfit simulate rates.json claims.csv --draws 2 --keep region --format csv --seed ";
  const std::string draws = text(simulate + "7 --threads 1");
  EXPECT_THAT(draws, StartsWith("region,draw_1,draw_2\nsouth,"));
  EXPECT_EQ(std::ranges::count(draws, '\n'), 601);
  EXPECT_EQ(text(simulate + "7 --threads 3"), draws);
  EXPECT_NE(text(simulate + "8"), draws);
}

TEST_F(Cli, NoTrustworthyFitIsStatusThree) {
  put("exact.csv", "y,x\n1,0\n2,1\n");
  expect_failure("linkfit fit 'y ~ x' exact.csv --family weibull", 3, "converge");
}

TEST_F(Cli, HelpHasExamplesThatRun) {
  EXPECT_THAT(text("linkfit --version"), testing::MatchesRegex("linkfit [0-9.]+\n"));
  EXPECT_THAT(text("linkfit --help"), AllOf(HasSubstr("predict"), HasSubstr("Examples:")));
  EXPECT_THAT(
      text("for c in fit predict simulate; do linkfit $c --help; done | grep '^ *linkfit ' >list\n"
           "bash -e list 2>notes"),
      HasSubstr("0.52827"));
}

TEST_F(Cli, AWrongCallIsStatusTwoWithTheCause) {
  text(kSaveFish);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"linkfit", "No command"},
      {"linkfit fti", "Did you mean 'fit'?"},
      {"linkfit fit 'y ~ x'", "lacks DATA"},
      {"linkfit fit Alive + Time cold_fish.csv", "quotes"},
      {"linkfit fit Alive cold_fish.csv", "has no ~"},
      {"linkfit fit cold_fish.csv 'Alive ~ Time'", "not a saved model"},
      {"linkfit fit 'Alive ~ Tme' cold_fish.csv", "Time"},
      {"linkfit fit 'y ~ x' absent.csv", "absent.csv"},
      {kFitFish + " --wieghts n", "Did you mean '--weights'?"},
      {kFitFish + " --link", "--link"},
      {kFitFish + " --link logti", "logit"},
      {kFitFish + " --format jsno", "Did you mean 'json'?"},
      {kFitFish + " --threads -1", "--threads"},
      {kFitFish + " --level 95", "level"},
      {kFitFish + " --firth=false", "firth"},
      {kFitFish + " --power 1.5", "It goes with tweedie"},
      {"linkfit fit 'cost ~ age' claims.csv --family gamma", "is 0 in row 1"},
      {"linkfit predict fish.json --at Time=6 --type count", "It has response and link"},
      {"linkfit predict fish.json --at Time=6 --quantile 0.5", "--type quantile"},
      {"linkfit simulate fish.json --at Time=6 --draws 0", "1 to 100000 draws"},
      {"linkfit simulate fish.json --at Time=6 --seed 1.5", "whole number"},
      {"linkfit simulate fish.json --at Time=6 --seed 18446744073709551615", "too large"},
      {"linkfit predict fish.json", "either DATA or --at"},
      {"linkfit predict fish.json cold_fish.csv --at Time=6", "either DATA or --at"},
      {"linkfit predict absent.json --at Time=6", "absent.json"},
      {"head -c 50 fish.json >cut.json; linkfit predict cut.json --at Time=6", "cut.json"},
      {"linkfit predict fish.json claims.csv", "no column 'Time'"},
      {"linkfit predict fish.json cold_fish.csv --keep Alvie", "Did you mean 'Alive'?"},
      {"linkfit predict fish.json --at 6", "lacks a column"},
      {"linkfit predict fish.json --at time=6", "Did you mean 'Time'?"},
      {"linkfit predict fish.json --at Time=1,Time=2", "more than once"},
      {"linkfit predict fish.json --at {a,b}=$(seq -s, 1001)", "more than 1000000 rows"},
      {kSaveRates + " >fit; linkfit predict rates.json --at age=3", "no value for"}};
  for (const auto& [script, words] : cases) expect_failure(script, 2, words);
}

TEST_F(Cli, SaveNeverOverwritesTheData) {
  const std::string data = get("cold_fish.csv");
  text("ln -s cold_fish.csv alias");
  for (const std::string words :
       {"cold_fish.csv --save ./cold_fish.csv", "cold_fish.csv --save alias",
        "'cold*.csv' --save cold_fish.csv", "- --save cold_fish.csv <cold_fish.csv"}) {
    expect_failure("linkfit fit 'Alive ~ Time' " + words, 2, "overwrite the data");
  }
  EXPECT_EQ(get("cold_fish.csv"), data);
}

TEST_F(Cli, SaveRefusesABadPlace) {
  expect_failure(kFitFish + " --save absent/fish.json", 2, "absent/fish.json");
  expect_failure(kFitFish + " --save .", 2, "plain file");
}

TEST_F(Cli, AFailedSaveLeavesTheOldFileAndNoOther) {
  put("fish.json", "old");
  const std::string before = text("ls -A");
  // No file may grow, so the message goes through a pipe.
  expect_failure("(ulimit -f 0; " + kSaveFish + ") 2>&1 | cat >&2", 1, "could not be written");
  expect_failure(kSaveFish + " --weights absent", 2, "absent");
  EXPECT_EQ(get("fish.json"), "old");
  EXPECT_EQ(text("ls -A"), before);
}

TEST_F(Cli, SaveKeepsLinksAndPermissions) {
  text("touch real; chmod 640 real; ln -s real fish.json; " + kSaveFish);
  EXPECT_EQ(text("readlink fish.json; stat -c %a real; head -c 1 real"), "real\n640\n{");
}

TEST_F(Cli, AFullDiskOrClosedPipeIsStatusOne) {
  expect_failure(kSaveFish + " >/dev/full", 1, "No space left");
  const Outcome outcome = run("linkfit predict fish.json --at Time=$(seq -s, 20000) | head -n 1");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace linkfit::test
