// The analyses through the binary. Expected numbers are R's: glm, drop1, MASS and sandwich.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>

#include "cli/shell.h"

namespace linkfit::test {
namespace {

using namespace std::literals;
using testing::AnyOf;
using testing::EndsWith;

const std::string kRates = " 'claims ~ age + region' claims.csv --exposure years";
const std::string kPoisson = kRates + " --family poisson";
const std::string kCosts = " 'cost ~ age' claims.csv --where 'cost > 0'";

class Analyses : public Shell {};

/// In the order of the alphabet.
std::string keys_of(const Json& object) {
  std::string keys;
  for (const auto& member : object.items()) keys += (keys.empty() ? "" : " ") + member.key();
  return keys;
}

TEST_F(Analyses, HaveTheirKeysInJsonAndCsv) {
  struct Case {
    std::string command;
    std::string keys;
    std::string table;
    std::string columns;
    std::string for_people;
  };
  const std::vector<Case> cases{
      {"anova" + kPoisson, "nobs notes table test type", "table",
       "term,df,deviance,df_residual,residual_deviance,statistic,p_value", "34.351"},
      {"anova" + kCosts + " --type 3", "df_residual dispersion nobs notes table test type", "table",
       "term,df,statistic,p_value", "316 degrees of freedom"},
      {"confint" + kFish, "intervals level method nobs notes", "intervals",
       "term,estimate,lower,upper", "-0.30319"},
      {"confint" + kFish + " --method bootstrap --draws 50 --exponentiate",
       "draws interval intervals level method nobs notes resample seed", "intervals",
       "term,estimate,lower,upper,ratio,ratio_lower,ratio_upper", "Odds ratio"},
      {"residuals" + kFish + " --keep Time", "nobs notes rows seed", "rows",
       "row,Time,fitted,linear_predictor,response,pearson,deviance,standardized,quantile,hat,"
       "cooks_distance",
       "0.018929"},
      {"compare 'Alive ~ 1'" + kFish, "models nobs notes", "models",
       "formula,family,df,log_lik,aic,aicc,bic,delta_aic,weight,statistic,test_df,p_value",
       "44.85"},
      {"select" + kPoisson, "criterion fitted method models nobs notes", "models",
       "terms,df,log_lik,aic,bic,delta", "1661.55"},
      {"surface" + kFish, "best log_lik nobs notes points", "points", "(Intercept),Time,log_lik",
       "-82.35001"},
      {"effects" + kPoisson + " --means region", "level means nobs notes", "means",
       "level,estimate,std_error,lower,upper", "per unit of exposure"},
      {"effects" + kFish + " --slopes", "level nobs notes slopes", "slopes",
       "term,change,estimate,std_error,lower,upper,statistic,p_value", "-0.03790"},
      {"boxcox" + kCosts, "lambda level lower nobs notes power upper", "power",
       "lambda,lower,upper", "0.154"},
      {"permute" + kFish + " --draws 99", "draws nobs notes seed table", "table",
       "term,df,statistic,p_value", "99 permutations"}};
  for (const auto& [command, keys, table, columns, for_people] : cases) {
    SCOPED_TRACE(command);
    const Json result = json("linkfit " + command);
    EXPECT_EQ(keys_of(result), keys);
    Json named;
    std::istringstream names(columns);
    for (std::string name; std::getline(names, name, ',');) named[name] = 0;
    EXPECT_EQ(keys_of(result.at(table).at(0)), keys_of(named));
    const std::string csv = run("linkfit " + command + " --format csv").out;
    EXPECT_THAT(csv, StartsWith(columns + '\n'));
    EXPECT_EQ(std::ranges::count(csv, '\n'), result.at(table).size() + 1);
    EXPECT_THAT(text("linkfit " + command), HasSubstr(for_people));
  }
}

TEST_F(Analyses, TakeTheirOptions) {
  const auto at = [&](const std::string& command, const std::string& path) {
    return json("linkfit " + command).at(Json::json_pointer(path));
  };
  EXPECT_NEAR(at("anova" + kPoisson + " --type 2", "/table/0/statistic"), 69.608480876, 1e-6);
  EXPECT_NEAR(at("anova" + kFish + " --test rao", "/table/0/statistic"), 40.62840552, 1e-6);
  EXPECT_NEAR(at("confint" + kFish + " --method wald --level 0.9", "/intervals/1/lower"),
              -0.2858325115, 1e-7);
  EXPECT_NEAR(at("fit" + kPoisson + " --vcov HC3", "/coefficients/1/std_error"), 0.002678010913,
              1e-9);
  EXPECT_NEAR(at("fit" + kPoisson + " --cluster vehicle", "/coefficients/1/std_error"),
              0.00067537355, 1e-9);
  EXPECT_NEAR(at("surface" + kFish + " --grid Time=-0.4:0:0.1", "/best/log_lik"), -82.514750691,
              1e-6);
  EXPECT_NEAR(at("effects" + kPoisson + " --means region --pairs", "/pairs/0/estimate"),
              1.2979693171, 1e-7);
  EXPECT_EQ(at("effects" + kPoisson + " --means region --pairs --adjust holm", "/adjust"), "holm");
  EXPECT_EQ(at("effects" + kPoisson + " --means age --within region", "/means/0/within"), "east");

  const Json best =
      json("linkfit select" + kPoisson + " --size 1 --best 1 --method stepwise --criterion bic");
  ASSERT_EQ(best["models"].size(), 1);
  EXPECT_EQ(best["models"][0]["terms"], Json::array({"age"}));
  EXPECT_EQ(best["method"], "stepwise");
  EXPECT_EQ(best["criterion"], "bic");

  text("linkfit fit 'cost ~ age' claims.csv --save cost.json");
  EXPECT_NEAR(at("predict cost.json --at age=40 --interval prediction", "/rows/0/upper"),
              7530.226518, 1e-4);
}

TEST_F(Analyses, ValidateAndScore) {
  const std::string by_vehicle = "linkfit validate" + kPoisson + " --group vehicle --folds 2";
  EXPECT_EQ(keys_of(json(by_vehicle)),
            "by_fold deviance folds gini log_loss measures mse nobs notes seed");
  EXPECT_THAT(text(by_vehicle), HasSubstr("2, of whole groups of vehicle"));
  EXPECT_THAT(run(by_vehicle + " --predictions --format csv").out, StartsWith("row,fold,fit\n1,"));
  text("linkfit plot" + kPoisson + " --kind lift --group vehicle -o lift.svg");

  text("linkfit fit" + kPoisson + " --save rates.json");
  const std::string abroad =
      "linkfit predict rates.json --at age=40,years=1 --at region=east,abroad";
  expect_failure(abroad, 2, "--unseen");
  const Json rows = json(abroad + " --unseen reference")["rows"];
  EXPECT_EQ(rows[0]["fit"], rows[1]["fit"]);
  EXPECT_EQ(text("linkfit export rates.json --sql sqlite"),
            json("linkfit export rates.json --sql sqlite")["sql"].get<std::string>() + '\n');
  expect_failure("linkfit export rates.json", 2, "--sql");
}

TEST_F(Analyses, DrawTheSameFromTheSameSeed) {
  for (const std::string& command :
       {"confint" + kFish + " --resample rows --draws 99", "residuals" + kFish,
        "permute 'years ~ age' claims.csv --draws 999"s}) {
    const auto drawn = [&](const std::string& options) {
      return text("linkfit " + command + " --format csv " + options);
    };
    EXPECT_EQ(drawn("--seed 7 --threads 1"), drawn("--seed 7 --threads 3"));
    EXPECT_NE(drawn("--seed 7"), drawn("--seed 8"));
  }
}

TEST_F(Analyses, TakeASavedModelForAFormula) {
  text("linkfit fit" + kPoisson + " --cluster vehicle --save rates.json");
  const Json tests = json("linkfit anova rates.json claims.csv");
  EXPECT_EQ(tests["test"], "wald");
  EXPECT_EQ(tests, json("linkfit anova" + kPoisson + " --cluster vehicle"));
}

TEST_F(Analyses, CompareFamiliesAndSavedModelsAlike) {
  const Json fresh = json("linkfit compare" + kRates + " --family poisson,negbin");
  EXPECT_NEAR(fresh["models"][0]["aic"], 1661.5477489, 1e-6);
  EXPECT_NEAR(fresh["models"][1]["aic"], 1610.4577778, 1e-6);
  EXPECT_TRUE(fresh["models"][0]["p_value"].is_null());
  EXPECT_EQ(fresh["notes"][0]["code"], "boundary_test");

  text("for f in poisson negbin; do linkfit fit" + kRates + " --family $f --save $f.json; done");
  EXPECT_EQ(json("linkfit compare poisson.json negbin.json"), fresh);
  EXPECT_EQ(json("linkfit compare poisson.json negbin.json claims.csv"), fresh);

  const Json crossed = json("linkfit compare 'claims ~ 1'" + kRates + " --family poisson,negbin");
  ASSERT_EQ(crossed["models"].size(), 4);
  EXPECT_EQ(crossed["models"][1]["formula"], "claims ~ 1");
  EXPECT_EQ(crossed["models"][1]["family"], "negbin");
}

TEST_F(Analyses, HelpHasExamplesThatRun) {
  EXPECT_THAT(
      text("for c in anova confint effects residuals compare select permute boxcox surface\n"
           "do linkfit $c --help | grep '^ *linkfit ' || exit; done >list\n"
           "bash -e list 2>notes"),
      HasSubstr("-0.30319"));
}

TEST_F(Analyses, RefuseWhatHasNoMeaning) {
  text("linkfit fit" + kFish + " --save all.json");
  text("linkfit fit" + kFish + " --where 'Time < 18' --save early.json");
  const std::string quasi = kRates + " --family quasipoisson";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"anova" + kFish + " --type 4", "1, 2 or 3"},
      {"anova" + kFish + " --test wlad", "wald"},
      {"anova" + kFish + " --test f", "--test lrt"},
      {"anova" + kFish + " --test lrt --vcov HC1", "--test wald"},
      {"anova 'Alive ~ 1' cold_fish.csv", "no terms"},
      {"confint" + kFish + " --method profile --vcov HC3", "--method wald"},
      {"confint" + kFish + " --method wald --interval bca", "--method bootstrap"},
      {"confint" + kFish + " --method bootstrap --draws 10", "39 to"},
      {"confint" + kFish + " --resample clusters", "--cluster"},
      {"confint" + quasi + " --resample parametric", "--resample rows"},
      {"fit" + kFish + " --vcov HC3 --cluster Time", "HC0 or HC1"},
      {"fit" + kFish + " --cluster Tme", "Time"},
      {"residuals" + kFish + " --keep Tme", "Time"},
      {"compare" + kFish, "2 to 1000 models"},
      {"compare 'Alive ~ 1' 'Alive ~ Time'", "data file"},
      {"compare all.json early.json", "differ in their rows"},
      {"compare all.json all.json --link probit", "need data"},
      {"compare 'log(cost) ~ age'" + kCosts, "lognormal"},
      {"compare" + kRates + " --family poisson,quasipoisson", "no likelihood"},
      {"compare" + kRates + " --family poisson,gaussian", "density"},
      {"select" + quasi, "no likelihood"},
      {"select" + kPoisson + " --size 3", "0 to 2"},
      {"select" + kFish + " --firth", "--firth"},
      {"surface" + kFish + " --grid Time=0:1", "TERM=FROM:TO:STEP"},
      {"surface" + kFish + " --grid Tme=0:1:0.5", "Did you mean 'Time'?"},
      {"surface" + kFish + " --grid Time=0:1:1e-9", "points"},
      {"effects" + kFish, "--slopes"},
      {"effects" + kFish + " --slopes --pairs", "--means"},
      {"effects" + kPoisson + " --means vehicle", "'vehicle'"},
      {"effects" + kPoisson + " --means region --pairs --contrast odds-ratio", "no odds"},
      {"boxcox" + kPoisson, "gaussian"},
      {"boxcox 'cost ~ age' claims.csv", "positive"},
      {"permute" + kFish + " --cluster Time", "anova"},
      {"predict all.json --at Time=6 --interval predicton", "prediction"}};
  for (const auto& [words, message] : cases) expect_failure("linkfit " + words, 2, message);
}

/// A bootstrap that would take minutes. Its standard error is a terminal or a pipe.
class LongWork {
 public:
  explicit LongWork(bool on_terminal) {
    std::array<int, 2> out{};
    std::array<int, 2> err{};
    EXPECT_EQ(pipe(out.data()), 0);
    if (on_terminal) {
      err[0] = posix_openpt(O_RDWR | O_NOCTTY);
      EXPECT_TRUE(grantpt(err[0]) == 0 && unlockpt(err[0]) == 0);
      err[1] = open(ptsname(err[0]), O_WRONLY | O_NOCTTY);
    } else {
      EXPECT_EQ(pipe(err.data()), 0);
    }
    child_ = fork();
    if (child_ == 0) {
      std::signal(SIGINT, SIG_DFL);  // a job in the background inherits it as ignored
      dup2(out[1], STDOUT_FILENO);
      dup2(err[1], STDERR_FILENO);
      execl(LINKFIT_BINARY_DIR "/linkfit", "linkfit", "confint", "claims ~ age",
            LINKFIT_SOURCE_DIR "/examples/claims.csv", "--family=negbin", "--method=bootstrap",
            "--draws=2000000", "--threads=2", nullptr);
      _exit(127);
    }
    close(out[1]);
    close(err[1]);
    out_ = out[0];
    err_ = err[0];
  }
  LongWork(const LongWork&) = delete;
  LongWork& operator=(const LongWork&) = delete;
  ~LongWork() {
    close(out_);
    close(err_);
  }

  /// What comes next on standard error, if it comes in time.
  [[nodiscard]] std::string listen(std::chrono::milliseconds patience) const {
    return next_from(err_, patience);
  }

  /// Sends Ctrl-C. The status is the signal that ended the work: SIGKILL if that did not.
  [[nodiscard]] Outcome interrupt() const {
    if (child_ <= 0) return {};
    kill(child_, SIGINT);
    Outcome outcome{0, next_from(out_, 5s), ""};  // which closes as the work ends
    kill(child_, SIGKILL);
    for (std::string more; !(more = listen(1s)).empty();) outcome.err += more;
    int status = 0;
    waitpid(child_, &status, 0);
    outcome.status = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return outcome;
  }

 private:
  static std::string next_from(int file, std::chrono::milliseconds patience) {
    pollfd wanted{file, POLLIN, 0};
    if (poll(&wanted, 1, static_cast<int>(patience.count())) <= 0) return "";
    std::string text(4096, '\0');
    text.resize(std::max<ssize_t>(read(file, text.data(), text.size()), 0));
    return text;
  }

  pid_t child_;
  int out_;
  int err_;
};

TEST(Progress, ShowsOnATerminalUntilCtrlC) {
  const LongWork work(true);
  std::string shown;
  for (std::string more; !shown.contains('%') && !(more = work.listen(30s)).empty();) shown += more;
  const Outcome outcome = work.interrupt();
  EXPECT_THAT(shown, HasSubstr("Resampling ["));
  EXPECT_EQ(outcome.status, SIGINT);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, EndsWith("\r\x1b[Klinkfit: Interrupted.\r\n"));
}

TEST(Progress, StaysOutOfAPipe) {
  const LongWork work(false);
  EXPECT_EQ(work.listen(1s), "");  // twice the wait for a bar
  const Outcome outcome = work.interrupt();
  EXPECT_EQ(outcome.status, SIGINT);
  EXPECT_EQ(outcome.out, "");
  // On a slow machine the work may not have begun.
  EXPECT_THAT(outcome.err, AnyOf("linkfit: Interrupted.\n", ""));
}

}  // namespace
}  // namespace linkfit::test
