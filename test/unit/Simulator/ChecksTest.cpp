//===- ChecksTest.cpp - Bounds, races and counters ------------------------===//

#include "Harness.h"

using namespace memplan;
using namespace memplan::sim;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using BoundsTest = KernelTest;

constexpr const char *kCopyElements = R"(
  %from = getelementptr float, ptr %in, i32 %t
  %to = getelementptr float, ptr %out, i32 %t
  %v = load float, ptr %from
  store float %v, ptr %to)";

TEST_F(BoundsTest, AnOverrunIntoANeighbourIsCaught) {
  std::span<float> arena = allocateIota<float>(64);
  ASSERT_EQ(load("ptr %in, ptr %out", kCopyElements), "");
  EXPECT_EQ(run({.threads = 16}, {arena.first(16), arena.subspan(16, 16)}), "");
  EXPECT_EQ(arena[31], 15);
  EXPECT_EQ(run({.threads = 17}, {arena.first(17), arena.subspan(32, 16)}),
            "[out-of-bounds] a write of 4 bytes at offset 64 of buffer 'b', "
            "which has 64 bytes; in thread 16 of block (0, 0, 0) of kernel "
            "'test'");
  EXPECT_EQ(arena[48], 48);
}

TEST_F(BoundsTest, AReadOnlyArgumentCannotBeWritten) {
  ASSERT_EQ(load("ptr %in, ptr %out", kCopyElements), "");
  EXPECT_THAT(
      run({}, {allocate<float>(32), {allocate<float>(32), kMemPlanRead}}),
      StartsWith("[contract-mismatch] a write of 4 bytes at offset 0 of buffer "
                 "'b', which is read-only"));
}

TEST_F(BoundsTest, EveryAccessOfASiteIsChecked) {
  ASSERT_EQ(load("ptr %p", R"(
    %here = getelementptr i32, ptr %p, i32 %t
    %i = add nsw i32 %t, -1
    %before = getelementptr i32, ptr %p, i32 %i
    store i32 1, ptr %here
    store i32 2, ptr %before)"),
            "");
  EXPECT_THAT(run({}, {allocate<int>(64).last(32)}),
              HasSubstr("at offset -4 of buffer 'a'"));
}

TEST_F(BoundsTest, AVectorMustBeAligned) {
  std::span<float> data = allocate<float>(16);
  ASSERT_EQ(
      load("ptr %p", "store <4 x float> zeroinitializer, ptr %p, align 16"),
      "");
  EXPECT_EQ(run({}, {data.subspan(4)}), "");
  EXPECT_THAT(run({}, {data.subspan(2)}),
              StartsWith("[misaligned] a write of 16 bytes starts 8 bytes past "
                         "a multiple of 16"));
}

TEST_F(BoundsTest, ASelectedPointerMustStayInOneOfItsBuffers) {
  std::span<int> arena = allocateIota<int>(96);
  ASSERT_EQ(load("ptr %x, ptr %y", R"(
    %odd = trunc i32 %t to i1
    %p = select i1 %odd, ptr %x, ptr %y
    %at = getelementptr i32, ptr %p, i32 %t
    store i32 -1, ptr %at)"),
            "");
  EXPECT_EQ(run({.threads = 2}, {arena.first(2), arena.last(32)}), "");
  EXPECT_THAT(arena.first(2), ElementsAre(0, -1));
  EXPECT_THAT(run({.threads = 4}, {arena.first(2), arena.last(32)}),
              HasSubstr("at offset 12 of buffer 'a', which has 8 bytes"));
}

TEST_F(BoundsTest, ALocalArrayIsChecked) {
  ASSERT_EQ(load("", R"(
    %array = alloca [8 x i32]
    %at = getelementptr i32, ptr %array, i32 %t
    store i32 0, ptr %at)"),
            "");
  EXPECT_EQ(run({.threads = 8}, {}), "");
  EXPECT_THAT(run({.threads = 9}, {}),
              HasSubstr("at offset 32 of a thread's local array"));
}

TEST_F(BoundsTest, MaskedLanesTouchNothing) {
  std::span<int> data = allocateIota<int>(2);
  ASSERT_EQ(load("ptr %p, i8 %bits", R"(
    %mask = bitcast i8 %bits to <8 x i1>
    call void @llvm.masked.store.v8i32.p0(<8 x i32> splat (i32 7), ptr align 4 %p, <8 x i1> %mask))"),
            "");
  EXPECT_EQ(run({}, {data, 0b10}), "");
  EXPECT_THAT(data, ElementsAre(0, 7));
  EXPECT_THAT(run({}, {data, 0b100}), StartsWith("[out-of-bounds]"));
}

TEST_F(BoundsTest, ASharedAccessStaysInItsBuffer) {
  ASSERT_EQ(load("", R"(
    %at = getelementptr i32, ptr addrspace(3) @shared, i32 %t
    store i32 0, ptr addrspace(3) %at)"),
            "");
  runtime::SharedRange ranges[] = {{"left", 0, 64}, {"right", 64, 64}};
  driver.simulator->describeKernel(kernel, ranges, 2);
  EXPECT_EQ(run({.threads = 16, .sharedBytes = 128}, {}), "");
  EXPECT_THAT(run({.threads = 17, .sharedBytes = 128}, {}),
              HasSubstr("at offset 64 of shared buffer 'left', which has 64"));
}

TEST_F(BoundsTest, ANonCoherentReadMustNotMeetAWrite) {
  std::span<float> arena = allocate<float>(64);
  ASSERT_EQ(load("ptr noalias readonly %in, ptr %out", kCopyElements), "");
  EXPECT_EQ(run({}, {{arena, kMemPlanRead}, arena.last(32)}), "");
  EXPECT_THAT(run({}, {{arena, kMemPlanRead}, arena.last(33)}),
              StartsWith("[stale-read] byte 124 of buffer 'a'"));
}

/// Each thread stores its number, and loads that of thread `t ^ distance`.
static std::string exchangeThroughShared(const std::string &between,
                                         const std::string &after = "") {
  return R"(
    %own = getelementptr i32, ptr addrspace(3) @shared, i32 %t
    store i32 %t, ptr addrspace(3) %own
  )" + between +
         R"(
    %peer = xor i32 %t, %distance
    %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %peer
    %v = load i32, ptr addrspace(3) %theirs
    %to = getelementptr i32, ptr %out, i32 %t
    store i32 %v, ptr %to
  )" + after;
}

namespace {
struct RaceTest : KernelTest {
  std::string exchange(const std::string &body, unsigned distance) {
    out = allocate<int>(64);
    EXPECT_EQ(load("ptr %out, i32 %distance", body), "");
    return run({.threads = 64, .blocks = 3, .sharedBytes = 256},
               {out, distance});
  }
  std::span<int> out;
};
} // namespace

TEST_F(RaceTest, ABarrierOrdersAnExchange) {
  EXPECT_EQ(exchange(exchangeThroughShared("call void @sync()"), 63), "");
  for (int thread = 0; thread < 64; ++thread)
    EXPECT_EQ(out[thread], 63 - thread);
}

TEST_F(RaceTest, AReadNeedsABarrierAfterTheWrite) {
  EXPECT_THAT(exchange(exchangeThroughShared(""), 1),
              StartsWith("[missing-barrier] thread 1 writes byte 4 of dynamic "
                         "shared memory, which thread 0 read"));
}

TEST_F(RaceTest, ReuseNeedsABarrierAfterTheRead) {
  EXPECT_THAT(
      exchange(exchangeThroughShared("call void @sync()",
                                     "store i32 0, ptr addrspace(3) %own"),
               32),
      StartsWith("[missing-barrier]"));
}

TEST_F(RaceTest, AWarpBarrierOrdersOnlyItsWarp) {
  std::string body =
      exchangeThroughShared("call void @llvm.nvvm.bar.warp.sync(i32 -1)");
  EXPECT_EQ(exchange(body, 31), "");
  EXPECT_EQ(out[33], 62);
  EXPECT_THAT(exchange(body, 32), StartsWith("[missing-barrier]"));
}

TEST_F(RaceTest, ARaceInOneBlockIsNotHiddenByTheOthers) {
  ASSERT_EQ(load("", R"(
    %last = icmp eq i32 %b, 99
    %i = select i1 %last, i32 0, i32 %t
    %at = getelementptr i8, ptr addrspace(3) @shared, i32 %i
    %byte = trunc i32 %t to i8
    store i8 %byte, ptr addrspace(3) %at)"),
            "");
  EXPECT_EQ(run({.blocks = 99, .sharedBytes = 32}, {}), "");
  EXPECT_THAT(run({.blocks = 100, .sharedBytes = 32}, {}),
              HasSubstr("no barrier between; in block (99, 0, 0)"));
}

TEST_F(RaceTest, StoresOfOneValueDoNotRace) {
  Shape shape{.threads = 64, .blocks = 2, .sharedBytes = 4};
  ASSERT_EQ(load("", "store i32 %b, ptr addrspace(3) @shared"), "");
  EXPECT_EQ(run(shape, {}), "");
  ASSERT_EQ(load("", R"(
    store i32 0, ptr addrspace(3) @shared
    atomicrmw add ptr addrspace(3) @shared, i32 1 monotonic)"),
            "");
  EXPECT_THAT(run(shape, {}), StartsWith("[missing-barrier]"));
}

TEST_F(RaceTest, AtomicsDoNotRaceWithEachOther) {
  std::span<int> total = allocateIota<int>(1);
  ASSERT_EQ(load("ptr %total", R"(
    %first = icmp eq i32 %t, 0
    br i1 %first, label %clear, label %add
  clear:
    store i32 0, ptr addrspace(3) @count
    br label %add
  add:
    call void @sync()
    atomicrmw add ptr addrspace(3) @count, i32 %t monotonic
    call void @sync()
    %count = load i32, ptr addrspace(3) @count
    atomicrmw add ptr %total, i32 %count monotonic)",
                 "@count = internal addrspace(3) global i32 undef"),
            "");
  EXPECT_EQ(run({.threads = 100, .blocks = 2}, {total}), "");
  EXPECT_EQ(total[0], 4950 * 200);
}

TEST_F(RaceTest, ADivergentBarrierIsAnError) {
  ASSERT_EQ(load("", R"(
    %low = icmp ult i32 %t, 40
    br i1 %low, label %wait, label %done
  wait:
    call void @sync()
    br label %done
  done:)"),
            "");
  EXPECT_THAT(
      run({.threads = 64}, {}),
      StartsWith("[divergent-barrier] 40 of 64 threads reach a barrier"));
}

namespace {
/// One warp loads `type` at `t * stride` bytes.
struct Pattern {
  const char *type;
  unsigned alignment, stride;
  int64_t conflicts, requested, moved;
};
struct CounterTest : KernelTest, testing::WithParamInterface<Pattern> {};
} // namespace

TEST_P(CounterTest, MatchesTheKnownAnswer) {
  const Pattern &pattern = GetParam();
  ASSERT_EQ(load("ptr %p",
                 concat("%offset = mul i32 %t, ", pattern.stride, R"(
      %g = getelementptr i8, ptr %p, i32 %offset
      %s = getelementptr i8, ptr addrspace(3) @shared, i32 %offset
      load )",
                        pattern.type, ", ptr %g, align ", pattern.alignment,
                        "\nload ", pattern.type,
                        ", ptr addrspace(3) %s, align ", pattern.alignment)),
            "");
  // The second block's trace is recognised, and must count all the same.
  ASSERT_EQ(run({.blocks = 2, .sharedBytes = 8192}, {allocate<char>(8192)}),
            "");
  EXPECT_EQ(getCounters().bankConflicts, 2 * pattern.conflicts);
  EXPECT_EQ(getCounters().globalBytesRequested, 2 * pattern.requested);
  EXPECT_EQ(getCounters().globalBytesMoved, 2 * pattern.moved);
}

INSTANTIATE_TEST_SUITE_P(
    Strides, CounterTest,
    testing::Values(Pattern{"float", 4, 4, 0, 128, 128},
                    Pattern{"float", 4, 0, 0, 128, 32},
                    Pattern{"float", 4, 8, 1, 128, 256},
                    Pattern{"float", 4, 128, 31, 128, 1024},
                    Pattern{"float", 4, 132, 0, 128, 1024},
                    Pattern{"half", 2, 2, 0, 64, 64},
                    Pattern{"double", 8, 8, 0, 256, 256},
                    Pattern{"double", 8, 16, 2, 256, 512},
                    Pattern{"<4 x float>", 16, 16, 0, 512, 512},
                    Pattern{"<4 x float>", 16, 128, 28, 512, 1024},
                    Pattern{"<4 x float>", 4, 16, 12, 512, 2048}));

using RequestTest = KernelTest;

TEST_F(RequestTest, LanesAreMatchedByTheirLoopTrip) {
  // On each of two trips, half of the lanes load the same word of that trip's
  // row. Matching each lane's first load with the others' would mix the rows.
  ASSERT_EQ(load("", R"(
    br label %loop
  loop:
    %i = phi i32 [0, %entry], [%next, %latch]
    %parity = and i32 %t, 1
    %turn = icmp eq i32 %parity, %i
    br i1 %turn, label %load, label %latch
  load:
    %at = getelementptr [32 x float], ptr addrspace(3) @shared, i32 %i
    load float, ptr addrspace(3) %at
    br label %latch
  latch:
    %next = add i32 %i, 1
    %more = icmp ult i32 %next, 2
    br i1 %more, label %loop, label %done
  done:)"),
            "");
  ASSERT_EQ(run({.sharedBytes = 256}, {}), "");
  EXPECT_EQ(getCounters().bankConflicts, 0);
}

TEST_F(RequestTest, ALongKernelKeepsItsResultsAndCounts) {
  // Long enough to fill the trace, and to be compiled again after one block.
  constexpr int kTrips = 9'000'000;
  std::span<int> count = allocateIota<int>(1);
  ASSERT_EQ(load("ptr %p, i32 %trips", R"(
    br label %loop
  loop:
    %i = phi i32 [0, %entry], [%next, %loop]
    %local = load i32, ptr addrspace(3) @shared
    %next = add i32 %i, 1
    store i32 %next, ptr addrspace(3) @shared
    %limit = lshr i32 %trips, %b
    %more = icmp ult i32 %next, %limit
    br i1 %more, label %loop, label %done
  done:
    atomicrmw add ptr %p, i32 %local monotonic)"),
            "");
  ASSERT_EQ(run({.threads = 1, .blocks = 2, .sharedBytes = 4}, {count, kTrips}),
            "");
  EXPECT_EQ(count[0], kTrips + kTrips / 2 - 2);
  EXPECT_EQ(getCounters().globalBytesRequested, 8);
}
