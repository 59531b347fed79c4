#include "base/buffer.h"

#include <new>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace linkfit {

std::shared_ptr<void> allocate_bytes(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const bool huge = bytes >= kHugePage / 2;
  const std::size_t unit = huge ? kHugePage : kCacheLine;
  const std::size_t size = (bytes + unit - 1) / unit * unit;
  void* memory = ::operator new(size, std::align_val_t{unit});
#if defined(__linux__)
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
#endif
  return {memory, [unit](void* block) { ::operator delete(block, std::align_val_t{unit}); }};
}

}  // namespace linkfit
