// Many models, and data that are larger than --memory, through the binary.

#include <random>

#include "cli/shell.h"

namespace linkfit::test {
namespace {

const std::string kByRegion = "linkfit fit 'claims ~ age' claims.csv --family poisson";

class Scale : public Shell {
 protected:
  /// Two files. Each column takes 288 kB, so any two are over half of a cap of 1MB. The second file
  /// has a level of `g` that sorts first, and the only text of `late`.
  void put_parts() {
    std::minstd_rand generator(1);  // NOLINT(bugprone-random-generator-seed)
    for (const int part : {0, 1}) {
      std::ostringstream rows;
      rows << "y,x,g,flag,late\n";
      for (int i = 0; i < 18'000; ++i) {
        const auto x = generator() % 100;
        rows << (generator() % 200 < x + 50) << ',' << (i % 997 == 0 ? "NA" : std::to_string(x))
             << ',' << "mzka"[generator() % (3 + part)] << ',' << (i % 3 == 0 ? "TRUE" : "FALSE")
             << ',' << (part == 1 && i > 17'000 ? "many" : std::to_string(i % 2)) << '\n';
      }
      put("part" + std::to_string(part) + ".csv", rows.str());
    }
  }

  static void expect_alike(const Json& found, const Json& expected) {
    const Json cells = found.flatten();
    const Json wanted = expected.flatten();
    ASSERT_EQ(cells.size(), wanted.size());
    for (const auto& [key, value] : wanted.items()) {
      if (value.is_number()) {
        EXPECT_NEAR(cells.at(key), value, 1e-9 * (1 + std::abs(value.get<double>()))) << key;
      } else {
        EXPECT_EQ(cells.at(key), value) << key;
      }
    }
  }
};

TEST_F(Scale, AGroupsFitIsThatOfItsRows) {
  const Json many = json(kByRegion + " --exponentiate --by region");
  ASSERT_EQ(many["groups"].size(), many["fits"].size());
  Json last = many["groups"].back();
  const std::string where = " --where 'region == " + last["group"].dump() + "'";
  last.erase("group");
  const Json one = json(kByRegion + " --exponentiate" + where);
  expect_alike(last["coefficients"], one["coefficients"]);
  expect_alike(many["fits"].back()["aic"], one["aic"]);
}

TEST_F(Scale, KeepsOddNamesAndGoesOnPastAResponseThatFails) {
  put("genes.csv", "dose,g 1,g`2,g~3\n0,1,4,a\n0,3,6,b\n1,5,4,a\n1,9,8,b\n");
  const Json many = json("linkfit fit '~ dose' genes.csv --responses 'g*'");
  ASSERT_EQ(many["coefficients"].size(), 4);
  EXPECT_NEAR(many["coefficients"][1]["estimate"], 5, 1e-12);
  EXPECT_EQ(many["coefficients"][3]["response"], "g`2");
  EXPECT_EQ(many["fits"][2]["notes"], "failed");
  EXPECT_THAT(many["responses"][2]["error"].get<std::string>(), HasSubstr("text"));
}

TEST_F(Scale, WritesManyModelsInEveryFormat) {
  for (const char* format : {"text", "markdown", "latex", "html"})
    EXPECT_THAT(text(kByRegion + " --by region --format " + format), HasSubstr("FDR"));
  EXPECT_THAT(run(kByRegion + " --by region --format csv").out, StartsWith("table,group,term,"));
  expect_failure(kByRegion + " --by region --save all.json", 2, "one model");
}

TEST_F(Scale, ASpilledFitIsTheOneInMemoryAndLeavesNoFile) {
  put_parts();
  const std::string command =
      "linkfit fit 'y ~ ns(x, 3) + g + flag + factor(late)' 'part?.csv' --family binomial";
  expect_alike(json("mkdir spill; TMPDIR=spill " + command + " --memory 1MB"), json(command));
  EXPECT_EQ(text("ls -A spill"), "");
  expect_failure("TMPDIR=absent " + command + " --memory 1MB", 1, "");
}

TEST_F(Scale, ASpilledAnovaIsTheOneInMemory) {
  put_parts();
  const std::string command = "linkfit anova 'y ~ x + g' 'part?.csv' --family binomial";
  expect_alike(json(command + " --memory 1MB"), json(command));
}

TEST_F(Scale, PredictsSpilledRowsAsCsvAlone) {
  put_parts();
  text("linkfit fit 'y ~ x + g' part1.csv --family binomial --save model.json");
  const std::string command = "linkfit predict model.json 'part?.csv' --keep flag --interval none";
  const Outcome spilled = run(command + " --format csv --memory 1MB");
  EXPECT_EQ(spilled.status, 0);
  EXPECT_THAT(spilled.err, HasSubstr("missing"));
  EXPECT_TRUE(spilled.out == run(command + " --format csv").out);
  expect_failure(command + " --memory 1MB", 2, "csv");
}

TEST_F(Scale, RefusesWorkThatNeedsTheRowsInMemory) {
  put_parts();
  for (const std::string work :
       {"confint 'y ~ x + g'", "fit 'y ~ x' --by g", "fit 'y ~ x + (1 | g)'"})
    expect_failure("linkfit " + work + " 'part?.csv' --memory 1MB", 2, "Raise --memory");
}

TEST_F(Scale, TakesASizeWithAUnit) {
  for (const char* size : {"1.5GiB", "2g"}) text("linkfit fit" + kFish + " --memory " + size);
  for (const char* size : {"500", "1kB", "-1GB", "nanMB", "much"})
    expect_failure("linkfit fit" + kFish + " --memory=" + size, 2, "1MB or more");
}

TEST_F(Scale, ReadsAFoldersNamesAsColumns) {
  text("linkfit sample" + kFish + " --chains 2 --draws 100 --save-draws draws.parquet");
  text(R"(for part in k=10/g=a%20b k=2/g=c k=2/g=__HIVE_DEFAULT_PARTITION__; do
    mkdir -p lake/$part && cp draws.parquet lake/$part
  done; touch lake/_SUCCESS lake/.crc)");
  const Json by_text = json("linkfit fit 'Time ~ 1' lake --by g");
  ASSERT_EQ(by_text["fits"].size(), 2);
  EXPECT_EQ(by_text["fits"][0]["group"], "a b");
  EXPECT_EQ(by_text["notes"][0]["code"], "rows_dropped");
  EXPECT_NEAR(json("linkfit fit 'k ~ 1' lake")["coefficients"][0]["estimate"], 14.0 / 3, 1e-12);
  expect_failure("cp draws.parquet lake; linkfit fit 'k ~ 1' lake", 2, "different columns");
  expect_failure("cp claims.csv lake; linkfit fit 'k ~ 1' lake", 2, "is a folder");
}

}  // namespace
}  // namespace linkfit::test
