#include "base/wire.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/errors.h"

namespace linkfit {
namespace {

[[noreturn]] void refuse_damaged_message() {
  refuse("A message between the driver and a partition is damaged. Pass the bytes on unchanged.");
}

}  // namespace

void Wire::bytes(void* data, std::size_t count) {
  if (count == 0) return;
  if (!reads_) {
    written_.append(static_cast<const char*>(data), count);
    return;
  }
  if (count > unread_.size()) refuse_damaged_message();
  std::memcpy(data, unread_.data(), count);
  unread_.remove_prefix(count);
}

void Wire::numbers(double* values, std::size_t count) {
  const auto is_zero = [](double value) { return std::bit_cast<std::uint64_t>(value) == 0; };
  while (count > 0) {
    std::uint32_t zeros = 0;
    std::uint32_t others = 0;
    if (!reads_) {
      double* const end = values + std::min<std::size_t>(count, UINT32_MAX);
      zeros = std::find_if_not(values, end, is_zero) - values;
      others = std::find_if(values + zeros, end, is_zero) - (values + zeros);
    }
    (*this)(zeros, others);
    const std::size_t run = std::size_t{zeros} + others;
    if (run > count) refuse_damaged_message();
    if (reads_) std::fill_n(values, zeros, 0.0);
    bytes(values + zeros, others * sizeof(double));
    values += run;
    count -= run;
  }
}

void carry(Wire& wire, std::string& text) {
  wire.size_of(text);
  wire.bytes(text.data(), text.size());
}

void carry(Wire& wire, std::vector<double>& values) {
  wire.size_of(values);
  wire.numbers(values.data(), values.size());
}

}  // namespace linkfit
