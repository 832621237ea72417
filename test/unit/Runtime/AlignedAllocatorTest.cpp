//===- AlignedAllocatorTest.cpp - Aligned host memory ---------------------===//

#include "memplan/Runtime/AlignedAllocator.h"

#include <cstdint>
#include <gtest/gtest.h>
#include <list>

using namespace memplan::runtime;

static size_t getRemainder(const void *address, size_t alignment) {
  return reinterpret_cast<uintptr_t>(address) % alignment;
}

TEST(AlignedAllocator, KeepsAGrowingVectorOnAPage) {
  HostVector<char> letters;
  for (int count = 0; count < 10000; ++count) {
    letters.push_back('a');
    ASSERT_EQ(getRemainder(letters.data(), getPageSize()), 0U);
  }
}

TEST(AlignedAllocator, NeverAlignsLessThanTheType) {
  struct alignas(512) Wide {};
  std::vector<Wide, AlignedAllocator<Wide, 8>> values(3);
  EXPECT_EQ(values.get_allocator().getAlignment(), 512U);
  EXPECT_EQ(getRemainder(values.data(), 512), 0U);
}

TEST(AlignedAllocator, RebindsAndComparesEqual) {
  using Traits = std::allocator_traits<AlignedAllocator<int, 64>>;
  static_assert(Traits::is_always_equal::value);
  static_assert(
      std::same_as<Traits::rebind_alloc<char>, AlignedAllocator<char, 64>>);
  std::list<int, AlignedAllocator<int, 64>> nodes{1, 2, 3};
  EXPECT_EQ(nodes.get_allocator(), (AlignedAllocator<char, 64>()));
}

TEST(AlignedAllocator, ThrowsWhereTheSizeWouldWrap) {
  AlignedAllocator<uint64_t> allocator;
  EXPECT_THROW((void)allocator.allocate(SIZE_MAX / 8 + 2), std::bad_alloc);
  EXPECT_THROW((void)allocator.allocate(allocator.max_size() + 1),
               std::bad_alloc);
  // Only the rounding to a page would wrap here.
  EXPECT_THROW((void)AlignedAllocator<char>().allocate(SIZE_MAX - 1),
               std::bad_alloc);
}
