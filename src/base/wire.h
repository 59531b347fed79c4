#pragma once

// Values as bytes, between processes of one version and byte order. A type joins with one function,
// `carry(Wire&, T&)`, which lists its members for writing and reading alike. Listing them by a
// structured binding makes a member that is forgotten an error in compiling.

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace linkfit {

class Wire {
 public:
  /// One that writes.
  Wire() = default;
  /// One that reads. The bytes must outlive it.
  explicit Wire(std::string_view bytes) : reads_(true), unread_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (carry(*this, values), ...);
  }
  template <class T>
  [[nodiscard]] T read() {
    T value{};
    (*this)(value);
    return value;
  }

  void bytes(void* data, std::size_t count);
  /// Runs of zeros take no room: a partition's sums are zero for the levels that it lacks.
  void numbers(double* values, std::size_t count);
  /// Carries a container's size, and gives it that size.
  template <class Container>
  void size_of(Container& container) {
    auto size = container.size();
    (*this)(size);
    if (reads_) container.resize(size);
  }

  [[nodiscard]] bool reads() const { return reads_; }
  [[nodiscard]] std::string written() && { return std::move(written_); }

 private:
  bool reads_ = false;
  std::string_view unread_;
  std::string written_;
};

template <class... T>
std::string encoded(const T&... values) {
  Wire wire;
  wire(const_cast<T&>(values)...);  // writing changes nothing
  return std::move(wire).written();
}

template <class T>
  requires std::is_arithmetic_v<T> || std::is_enum_v<T>
void carry(Wire& wire, T& value) {
  wire.bytes(&value, sizeof value);
}

void carry(Wire& wire, std::string& text);
void carry(Wire& wire, std::vector<double>& values);

template <class T>
void carry(Wire& wire, std::vector<T>& values) {
  wire.size_of(values);
  for (T& value : values) wire(value);
}

template <std::size_t N>
void carry(Wire& wire, std::array<double, N>& values) {
  wire.numbers(values.data(), N);
}

template <class First, class Second>
void carry(Wire& wire, std::pair<First, Second>& pair) {
  wire(pair.first, pair.second);
}

template <class T>
void carry(Wire& wire, std::optional<T>& value) {
  bool given = value.has_value();
  wire(given);
  if (wire.reads()) value = given ? std::optional(T{}) : std::nullopt;
  if (given) wire(*value);
}

template <class T>
void carry(Wire& wire, std::shared_ptr<const T>& value) {
  bool given = value != nullptr;
  wire(given);
  if (wire.reads()) {
    value = given ? std::make_shared<const T>(wire.read<T>()) : nullptr;
  } else if (given) {
    wire(const_cast<T&>(*value));
  }
}

}  // namespace linkfit
