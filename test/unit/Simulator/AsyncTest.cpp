//===- AsyncTest.cpp - cp.async, TMA and mbarriers ------------------------===//

#include "Harness.h"

using namespace memplan::sim;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

namespace {
struct CopyTest : KernelTest {
  /// Each thread copies two words, in two groups; does `waits`; and then reads
  /// word `which` of thread `t ^ distance`.
  std::string copyAndRead(const std::string &waits, unsigned which,
                          unsigned distance) {
    out = allocate<int>(32);
    EXPECT_EQ(
        load("ptr addrspace(1) %in, ptr %out, i32 %which, i32 %distance", R"(
      %from0 = getelementptr [32 x i32], ptr addrspace(1) %in, i32 0, i32 %t
      %from1 = getelementptr [32 x i32], ptr addrspace(1) %in, i32 1, i32 %t
      %to0 = getelementptr [32 x i32], ptr addrspace(3) @shared, i32 0, i32 %t
      %to1 = getelementptr [32 x i32], ptr addrspace(3) @shared, i32 1, i32 %t
      call void @llvm.nvvm.cp.async.ca.shared.global.4(ptr addrspace(3) %to0, ptr addrspace(1) %from0)
      call void @llvm.nvvm.cp.async.commit.group()
      call void @llvm.nvvm.cp.async.ca.shared.global.4(ptr addrspace(3) %to1, ptr addrspace(1) %from1)
      call void @llvm.nvvm.cp.async.commit.group()
      )" + waits + R"(
      %peer = xor i32 %t, %distance
      %at = getelementptr [32 x i32], ptr addrspace(3) @shared, i32 %which, i32 %peer
      %v = load i32, ptr addrspace(3) %at
      %result = getelementptr i32, ptr %out, i32 %t
      store i32 %v, ptr %result)"),
        "");
    return run({.sharedBytes = 256},
               {allocateIota<int>(64), out, which, distance});
  }

  const std::string waitForFirst =
      "call void @llvm.nvvm.cp.async.wait.group(i32 1)\n";
  const std::string barrier = "call void @sync()\n";
  std::span<int> out;
};
} // namespace

TEST_F(CopyTest, AWaitLandsTheOlderGroupsOnly) {
  EXPECT_EQ(copyAndRead(waitForFirst, 0, 0), "");
  EXPECT_EQ(out[9], 9);
  EXPECT_EQ(getCounters().globalBytesMoved, 3 * 128);
  EXPECT_THAT(copyAndRead(waitForFirst, 1, 0),
              StartsWith("[missing-wait] thread 0 reads byte 128"));
}

TEST_F(CopyTest, ABarrierDoesNotWaitForCopies) {
  EXPECT_THAT(copyAndRead(barrier, 0, 1), StartsWith("[missing-wait]"));
}

TEST_F(CopyTest, OtherThreadsNeedABarrierAfterTheWait) {
  EXPECT_EQ(copyAndRead(waitForFirst + barrier, 0, 1), "");
  EXPECT_EQ(out[9], 8);
  EXPECT_THAT(copyAndRead(barrier + waitForFirst, 0, 1),
              StartsWith("[missing-"));
}

TEST_F(CopyTest, APartialCopyFillsWithZerosAndReadsNoMore) {
  out = allocate<int>(4);
  ASSERT_EQ(load("ptr addrspace(1) %in, ptr %out, i32 %bytes", R"(
    call void @llvm.nvvm.cp.async.cg.shared.global.16.s(ptr addrspace(3) @shared, ptr addrspace(1) %in, i32 %bytes)
    call void @llvm.nvvm.cp.async.wait.all()
    %v = load <4 x i32>, ptr addrspace(3) @shared
    store <4 x i32> %v, ptr %out)"),
            "");
  Shape shape{.threads = 1, .sharedBytes = 16};
  EXPECT_EQ(run(shape, {allocateIota<int>(3), out, 12}), "");
  EXPECT_THAT(out, ElementsAre(0, 1, 2, 0));
  EXPECT_THAT(run(shape, {allocateIota<int>(3), out, 16}),
              StartsWith("[out-of-bounds]"));
}

namespace {
/// Copies a box of 8 rows of 32 words, from a tensor of 10 rows of 40.
struct TensorCopyTest : KernelTest {
  std::span<cu::TensorMap> encode(std::span<int> tensor, unsigned swizzle) {
    constexpr unsigned kInt32 = 3;
    uint64_t sizes[] = {40, 10}, strides[] = {160};
    uint32_t box[] = {32, 8}, steps[] = {1, 1};
    std::span<cu::TensorMap> map = allocate<cu::TensorMap>(1);
    EXPECT_EQ(explain(driver.tensorMapEncodeTiled(
                  map.data(), kInt32, 2, tensor.data(), sizes, strides, box,
                  steps, 0, swizzle, 0, 0)),
              "");
    return map;
  }

  /// The inline assembly is what MLIR's lowering of nvgpu gives.
  std::string loadBox(unsigned swizzle, unsigned expectedBytes,
                      unsigned waiters) {
    out = allocate<int>(256);
    EXPECT_EQ(load("ptr %map, ptr %out, i32 %bytes, i32 %waiters", R"(
      %first = icmp eq i32 %t, 0
      %bar = getelementptr i8, ptr addrspace(3) @shared, i32 1024
      %tile = addrspacecast ptr addrspace(3) @shared to ptr addrspace(7)
      call void asm sideeffect "@$2 mbarrier.init.shared.b64 [$0], $1;", "r,r,b"(ptr addrspace(3) %bar, i32 1, i1 %first)
      call void @sync()
      call void asm sideeffect "@$2 mbarrier.arrive.expect_tx.shared.b64 _, [$0], $1;", "r,r,b"(ptr addrspace(3) %bar, i32 %bytes, i1 %first)
      call void asm sideeffect "@$5 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$1, {$2,$3} ], [$4];", "l,l,r,r,r,b"(ptr addrspace(7) %tile, ptr %map, i32 12, i32 3, ptr addrspace(3) %bar, i1 %first)
      %waits = icmp ult i32 %t, %waiters
      br i1 %waits, label %wait, label %read
    wait:
      call void asm sideeffect "{ .reg .pred P1; LAB_WAIT: mbarrier.try_wait.parity.shared.b64 P1, [$0], $1, $2; @P1 bra.uni DONE; bra.uni LAB_WAIT; DONE: }", "r,r,r"(ptr addrspace(3) %bar, i32 0, i32 1000)
      br label %read
    read:
      %at = getelementptr i32, ptr addrspace(3) @shared, i32 %t
      %v = load i32, ptr addrspace(3) %at
      %to = getelementptr i32, ptr %out, i32 %t
      store i32 %v, ptr %to)"),
              "");
    return run(
        {.threads = 256, .blocks = 2, .sharedBytes = 1032},
        {encode(allocateIota<int>(400), swizzle), out, expectedBytes, waiters});
  }

  static int getLoaded(int row, int column) {
    return row + 3 < 10 && column + 12 < 40 ? (row + 3) * 40 + column + 12 : 0;
  }

  std::span<int> out;
};
} // namespace

TEST_F(TensorCopyTest, ALoadFillsWhatIsOutsideTheTensor) {
  ASSERT_EQ(loadBox(0, 1024, 256), "");
  for (int index = 0; index < 256; ++index)
    EXPECT_EQ(out[index], getLoaded(index / 32, index % 32)) << index;
}

TEST_F(TensorCopyTest, ASwizzleExchangesChunksByRow) {
  constexpr unsigned kSwizzle128 = 3;
  ASSERT_EQ(loadBox(kSwizzle128, 1024, 256), "");
  for (int index = 0; index < 256; ++index)
    EXPECT_EQ(out[index], getLoaded(index / 32, index % 32 ^ index / 32 * 4))
        << index;
}

TEST_F(TensorCopyTest, EveryReaderMustWait) {
  EXPECT_THAT(loadBox(0, 1024, 255),
              StartsWith("[missing-wait] thread 255 reads"));
}

TEST_F(TensorCopyTest, AWrongByteCountIsADeadlock) {
  EXPECT_THAT(loadBox(0, 2048, 256), StartsWith("[deadlock]"));
}

TEST_F(TensorCopyTest, AStoreClipsAndMustBeWaitedFor) {
  std::string store = R"(
    call void @llvm.memset.p3.i32(ptr addrspace(3) @shared, i8 0, i32 1024, i1 false)
    call void @llvm.nvvm.fence.proxy.async()
    call void @llvm.nvvm.cp.async.bulk.tensor.s2g.tile.2d(ptr addrspace(3) @shared, ptr %map, i32 36, i32 9, i64 0, i1 false)
    call void @llvm.nvvm.cp.async.bulk.commit.group()
  )";
  std::span<int> tensor = allocateIota<int>(401);
  Shape shape{.threads = 1, .sharedBytes = 1024};
  ASSERT_EQ(
      load("ptr %map",
           store + "call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)"),
      "");
  EXPECT_EQ(run(shape, {encode(tensor, 0)}), "");
  EXPECT_THAT(tensor.last(6), ElementsAre(395, 0, 0, 0, 0, 400));
  ASSERT_EQ(load("ptr %map", store), "");
  EXPECT_THAT(run(shape, {encode(tensor, 0)}),
              HasSubstr("tensor store may still read"));
}

using MBarrierTest = KernelTest;

TEST_F(MBarrierTest, ArrivalsOrderSharedMemory) {
  std::span<int> out = allocate<int>(64);
  ASSERT_EQ(load("ptr %out", R"(
    %first = icmp eq i32 %t, 0
    call void asm sideeffect "@$2 mbarrier.init.shared.b64 [$0], $1;", "r,r,b"(ptr addrspace(3) @bar, i32 64, i1 %first)
    call void @sync()
    %own = getelementptr i32, ptr addrspace(3) @shared, i32 %t
    store i32 %t, ptr addrspace(3) %own
    %state = call i64 @llvm.nvvm.mbarrier.arrive.shared(ptr addrspace(3) @bar)
    br label %poll
  poll:
    %done = call i1 @llvm.nvvm.mbarrier.test.wait.shared(ptr addrspace(3) @bar, i64 %state)
    br i1 %done, label %read, label %poll
  read:
    %peer = xor i32 %t, 63
    %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %peer
    %v = load i32, ptr addrspace(3) %theirs
    %to = getelementptr i32, ptr %out, i32 %t
    store i32 %v, ptr %to)",
                 "@bar = internal addrspace(3) global i64 undef, align 8"),
            "");
  EXPECT_EQ(run({.threads = 64, .sharedBytes = 256}, {out}), "");
  EXPECT_EQ(out[1], 62);
  EXPECT_THAT(run({.threads = 32, .sharedBytes = 256}, {out}),
              StartsWith("[deadlock]"));
}
