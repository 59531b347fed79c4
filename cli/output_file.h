#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace linkfit::cli {

/// A file that is written whole or not at all.
class OutputFile {
 public:
  /// Refuses, before any work is done, a place that cannot be written or that holds the data.
  /// `data` is a file, a glob or "-".
  OutputFile(std::string path, const std::string& data);

  void write(std::string_view contents) const;

 private:
  std::string path_;
  std::filesystem::path target_;  ///< with symbolic links followed
};

}  // namespace linkfit::cli
