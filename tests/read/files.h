#pragma once

#include <gmock/gmock.h>
#include <stdlib.h>  // NOLINT(*-deprecated-headers): mkdtemp is POSIX's

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "linkfit/error.h"
#include "read/read.h"
#include "table/contents.h"

namespace linkfit::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// Tests that read files from a folder of their own.
class Files : public ::testing::Test {
 protected:
  Files() : folder_(::testing::TempDir() + "linkfit-XXXXXX") { mkdtemp(folder_.data()); }
  ~Files() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }
  void write(const std::string& name, std::string_view bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
  }

  [[nodiscard]] cli::Data read_path(const std::string& path,
                                    const cli::ReadOptions& options = {}) const {
    const auto pick = [&](const std::vector<std::string>& names) { return picked.value_or(names); };
    return cli::read_data(path, pick, options);
  }
  [[nodiscard]] cli::Data read(std::string_view bytes, const cli::ReadOptions& options = {}) const {
    write("data", bytes);
    return read_path(path("data"), options);
  }
  /// The table's contents, or the message that refuses it.
  [[nodiscard]] std::string outcome_at(const std::string& path,
                                       const cli::ReadOptions& options = {}) const {
    try {
      return contents(read_path(path, options).table);
    } catch (const InputError& error) {
      return error.what();
    }
  }
  [[nodiscard]] std::string outcome(std::string_view bytes,
                                    const cli::ReadOptions& options = {}) const {
    write("data", bytes);
    return outcome_at(path("data"), options);
  }

  std::optional<std::vector<std::string>> picked;  ///< all the columns by default

 private:
  std::string folder_;
};

}  // namespace linkfit::testing
