// Finds the layout of any bytes, then reads them as delimited text. Only an InputError may result.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "linkfit/error.h"
#include "read/delimited.h"
#include "read/layout.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace linkfit::cli;
  const std::string bytes(data, data + size);
  try {
    find_layout(bytes, {});
    read_delimited({Input::of_bytes("the input", bytes)}, std::identity{}, {.threads = 1});
  } catch (const linkfit::InputError&) {
    return 0;
  }
  return 0;
}
