#include "read/read.h"

#include "base/errors.h"
#include "read/columnar.h"
#include "read/delimited.h"
#include "read/input.h"

namespace linkfit::cli {
namespace {

bool is_columnar(const Input& input) {
  using enum FileFormat;
  return input.format() == parquet || input.format() == arrow_file ||
         input.format() == arrow_stream;
}

/// An option that could have no effect is a mistake, which silence would hide.
void check_options(const Input& input, const ReadOptions& options) {
  const bool typed = is_columnar(input);
  const bool workbook = input.format() == FileFormat::xlsx;
  const auto forbid = [&](bool given, std::string_view option, std::string_view formats) {
    if (given) {
      refuse("{} is for {}, which {} is not. Leave the option out.", option, formats, input.name());
    }
  };
  forbid(!options.sheet.empty() && !workbook, "--sheet", "an xlsx workbook");
  forbid(!options.encoding.empty() && (typed || workbook), "--encoding", "delimited text");
  forbid(!options.delimiter.empty() && (typed || workbook), "--delimiter", "delimited text");
  forbid(!options.decimal.empty() && typed, "--decimal", "delimited text or xlsx");
  forbid(options.skip > 0 && typed, "--skip", "delimited text or xlsx");
  forbid(!options.na.empty() && typed, "--na", "delimited text or xlsx");
}

}  // namespace

Data read_data(const std::string& path, const PickColumns& pick, const ReadOptions& options) {
  const std::vector<Input> inputs = Input::find(path);
  const bool columnar = is_columnar(inputs.front());
  for (const Input& input : inputs) {
    if (is_columnar(input) != columnar) {
      refuse("{} and {} are of different formats. Narrow the glob to one of them.",
             inputs.front().name(), input.name());
    }
    check_options(input, options);
  }
  return columnar ? read_columnar(inputs, pick, options) : read_delimited(inputs, pick, options);
}

}  // namespace linkfit::cli
