#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace linkfit::test {

namespace fs = std::filesystem;

inline const std::string kFish = " 'Alive ~ Time' cold_fish.csv --family binomial";
using Json = nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Each test works in a folder of its own, with a copy of the examples.
class Shell : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = fs::temp_directory_path() / "linkfit-test-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder_ = name;
    fs::copy(LINKFIT_SOURCE_DIR "/examples", folder_);
  }
  void TearDown() override { fs::remove_all(folder_); }

  void put(const std::string& name, const std::string& text) {
    std::ofstream(folder_ / name) << text;
  }
  std::string get(const std::string& name) {
    std::ostringstream text;
    text << std::ifstream(folder_ / name).rdbuf();
    return text.str();
  }

  Outcome run(const std::string& script) {
    put("script", "set -o pipefail; PATH='" LINKFIT_BINARY_DIR "':$PATH\n" + script);
    const std::string command =
        "cd '" + folder_.string() + "' && bash script >out 2>err </dev/null";
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    return {WEXITSTATUS(status), get("out"), get("err")};
  }
  std::string text(const std::string& script) {
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, 0) << script;
    EXPECT_EQ(outcome.err, "") << script;
    return outcome.out;
  }
  Json json(const std::string& script) { return Json::parse(text(script + " --format json")); }

  void expect_failure(const std::string& script, int status, const std::string& words) {
    SCOPED_TRACE(script);
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, status);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, AllOf(StartsWith("linkfit: "), HasSubstr(words)));
    EXPECT_EQ(outcome.err.rfind("linkfit: "), 0) << "more than one message";
  }

 private:
  fs::path folder_;
};

}  // namespace linkfit::test
