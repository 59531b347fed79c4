// Reads any bytes as a workbook. Only an InputError may result.
//
// Checksums would stop nearly every mutation of a zip archive, so other input is zipped here: it
// is a sheet's rows, the shared strings, the styles and the workbook, separated by form feeds.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "../read/workbooks.h"
#include "linkfit/error.h"
#include "read/delimited.h"

namespace {

std::string as_workbook(std::string_view bytes) {
  if (bytes.starts_with("PK")) return std::string(bytes);
  const auto next = [&] {
    const std::string_view section = bytes.substr(0, bytes.find('\f'));
    bytes.remove_prefix(std::min(section.size() + 1, bytes.size()));
    return section;
  };
  const std::string_view rows = next();
  const std::string_view strings = next();
  linkfit::testing::Parts parts = linkfit::testing::workbook_parts(rows, strings, next());
  if (!bytes.empty()) parts["xl/workbook.xml"] = bytes;
  return linkfit::testing::zipped(parts);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace linkfit::cli;
  const std::string bytes = as_workbook(std::string(data, data + size));
  try {
    read_delimited({Input::of_bytes("the input", bytes)}, std::identity{}, {.threads = 1});
  } catch (const linkfit::InputError&) {
    return 0;
  }
  return 0;
}
