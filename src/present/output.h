#pragma once

#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>

namespace linkfit::present {

/// Gathers small pieces of text, since a stream charges for each call.
class Output {
 public:
  explicit Output(std::ostream& stream) : stream_(stream) {}

  Output& operator<<(std::string_view text) {
    pending_ += text;
    if (pending_.size() >= kChunk) flush();
    return *this;
  }
  Output& operator<<(char letter) {
    pending_ += letter;
    return *this;
  }
  /// The shortest decimal that reads back as the same finite number.
  void number(double value);
  void repeat(char letter, std::size_t count) { pending_.append(count, letter); }

  /// Starts a block, with an empty line after the one before.
  void paragraph() {
    if (started_) pending_ += '\n';
    started_ = true;
  }

  void flush();

 private:
  static constexpr std::size_t kChunk = std::size_t{1} << 16;

  std::ostream& stream_;
  std::string pending_;
  bool started_ = false;
};

}  // namespace linkfit::present
