#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace linkfit {

/// Uninitialised memory that starts on a cache line. A large block asks for huge pages, since
/// faulting in small ones costs more than filling them.
std::shared_ptr<void> allocate_bytes(std::size_t bytes);

template <class T>
  requires std::is_trivial_v<T>
std::shared_ptr<T> allocate(std::size_t count) {
  return std::static_pointer_cast<T>(allocate_bytes(count * sizeof(T)));
}

}  // namespace linkfit
