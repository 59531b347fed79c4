#include "base/buffer.h"

#include <atomic>
#include <new>

#if defined(__linux__)
#include <sys/mman.h>
#endif
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

#include "base/rounding.h"

namespace linkfit {

std::shared_ptr<void> allocate_bytes(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (bytes < kHugePage / 2) {
    // glibc cannot reuse a freed aligned block for the next of its size, so many small fits would
    // each leave a hole in the heap. A plain block is aligned here instead.
    std::size_t room = bytes + kCacheLine;
    void* const memory = ::operator new(room);
    void* start = memory;
    std::align(kCacheLine, bytes, start, room);
#if defined(__SANITIZE_ADDRESS__)
    __asan_poison_memory_region(static_cast<std::byte*>(start) + bytes, room - bytes);
#endif
    return {start, [memory](void* /*start*/) { ::operator delete(memory); }};
  }
  // Columns that all started on a huge page would compete for the same few cache sets.
  static std::atomic<std::size_t> count = 0;
  const std::size_t stagger = count++ * 67 % 1024 * kCacheLine;
  const std::size_t size = round_up(stagger + bytes, kHugePage);
  constexpr std::align_val_t kAlignment{kHugePage};
  void* memory = ::operator new(size, kAlignment);
#if defined(__linux__)
  madvise(memory, size, MADV_HUGEPAGE);
#endif
  return {static_cast<std::byte*>(memory) + stagger,
          [memory](void* /*start*/) { ::operator delete(memory, kAlignment); }};
}

}  // namespace linkfit
