#pragma once

#include <string>

#include "read/input.h"
#include "read/read.h"

namespace linkfit::cli {

/// A sheet as comma-separated text, so that its header and types are found as any file's are.
struct Sheet {
  std::string name;    ///< for messages, with the workbook's
  std::string csv;     ///< without blank and skipped rows; numbers have the mark of `--decimal`
  std::string advice;  ///< that there are other sheets, if none was asked for
};

Sheet read_sheet(const Input& input, const ReadOptions& options);

}  // namespace linkfit::cli
