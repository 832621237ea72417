//===- AlignedAllocator.h - Aligned host memory -----------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_ALIGNEDALLOCATOR_H
#define MEMPLAN_RUNTIME_ALIGNEDALLOCATOR_H

#include <cstddef>
#include <limits>
#include <new>
#include <unistd.h>
#include <vector>

namespace memplan::runtime {

inline size_t getPageSize() {
  static const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

/// As an alignment: the page size of the machine that the program runs on.
inline constexpr size_t kPageAligned = 0;

/// A standard allocator whose blocks start and end at multiples of `Alignment`.
/// Page-aligned blocks share no page, so each can be pinned by itself.
template <typename T, size_t Alignment = kPageAligned>
class AlignedAllocator {
  static_assert((Alignment & (Alignment - 1)) == 0,
                "the alignment must be a power of two");

public:
  using value_type = T;
  /// allocator_traits cannot work this out past a non-type parameter.
  template <typename U>
  struct rebind { // NOLINT(readability-identifier-naming)
    using other = AlignedAllocator<U, Alignment>;
  };

  constexpr AlignedAllocator() noexcept = default;
  template <typename U>
  constexpr AlignedAllocator(const AlignedAllocator<U, Alignment> &) noexcept {}

  static size_t getAlignment() noexcept {
    size_t wanted = Alignment == kPageAligned ? getPageSize() : Alignment;
    return wanted < alignof(T) ? alignof(T) : wanted;
  }

  size_t max_size() const noexcept {
    constexpr size_t kLimit = std::numeric_limits<ptrdiff_t>::max();
    return (kLimit - (getAlignment() - 1)) / sizeof(T);
  }

  /// Throws std::bad_alloc, or its subclass std::bad_array_new_length if the
  /// size overflows.
  [[nodiscard]] T *allocate(size_t count) {
    if (count > max_size())
      throw std::bad_array_new_length();
    size_t unit = getAlignment();
    size_t bytes = (count * sizeof(T) + unit - 1) / unit * unit;
    return static_cast<T *>(::operator new(bytes, std::align_val_t(unit)));
  }

  void deallocate(T *block, size_t) noexcept {
    ::operator delete(block, std::align_val_t(getAlignment()));
  }

  template <typename U>
  constexpr bool
  operator==(const AlignedAllocator<U, Alignment> &) const noexcept {
    return true;
  }
};

template <typename T>
using HostVector = std::vector<T, AlignedAllocator<T>>;

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_ALIGNEDALLOCATOR_H
