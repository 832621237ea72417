//===- HostMemoryTest.cpp - Zero copy, lifetimes and events ---------------===//

#include "TestModels.h"

using namespace memplan;
using namespace memplan::runtime;
using namespace memplan::runtime::test;

using HostMemoryTest = SimulatedTest;

TEST_F(HostMemoryTest, ZeroCopyMovesNoBytes) {
  Context context = makeAdder({1, 2}, {3, 4});
  Buffer sum = take(Buffer::allocate(device, MemPlanMemoryMapped, 8));
  int64_t copied = sim::getStatistics().bytesCopied;
  EXPECT_OK(context.bindResult(0, sum));
  EXPECT_OK(context.run());
  EXPECT_OK(context.wait());
  EXPECT_EQ(getFloats(sum), Floats({104, 106}));
  EXPECT_EQ(sim::getStatistics().bytesCopied, copied);
  EXPECT_EQ(context.getCounters().copiedBytes, 0U);
}

TEST_F(HostMemoryTest, StagingIsRefusedOrCounted) {
  Floats x{1, 2}, sum{0, 0};
  Buffer pageable =
      take(Buffer::borrow(device, MemPlanMemoryPageable, x.data(), 8));
  Buffer whole = makeMapped(device, {0, 3, 4});
  Buffer shifted = take(
      Buffer::borrow(device, MemPlanMemoryDevice,
                     static_cast<float *>(whole.getDeviceAddress()) + 1, 8));
  Buffer out =
      take(Buffer::borrow(device, MemPlanMemoryPageable, sum.data(), 8));

  Context strict = makeAdder({}, {});
  EXPECT_FAILURE(strict.bindArgument(0, pageable, {2}), "[not-zero-copy]");
  EXPECT_FAILURE(strict.bindResult(0, out), "[not-zero-copy]");
  EXPECT_FAILURE(
      strict.bindArgument(1, shifted, {2}),
      "[misaligned] argument 1 starts 4 bytes past a multiple of 16");

  Context lenient = makeAdder({}, {}, {.allowStaging = true});
  EXPECT_OK(lenient.bindArgument(0, pageable, {2}));
  EXPECT_OK(lenient.bindArgument(1, shifted, {2}));
  EXPECT_OK(lenient.bindResult(0, out));
  for (float first : {1, 5}) {
    x[0] = first;
    EXPECT_OK(lenient.run());
    EXPECT_OK(lenient.wait());
    EXPECT_EQ(sum, Floats({first + 103, 106}));
  }
  EXPECT_EQ(lenient.getCounters().stagedBytes, 48U);
}

TEST_F(HostMemoryTest, AMissingWaitOnTheHostIsDetected) {
  Context context = makeAdder({1}, {2});
  Buffer sum = makeMapped(device, {0});
  Event done = take(Event::create(device));
  EXPECT_OK(context.bindResult(0, sum));
  EXPECT_OK(context.run({}, done.get()));
  EXPECT_FALSE(sim::checkHostAccess(sum.getHostData<float>(), 4, false).ok());
  EXPECT_OK(done.wait());
  EXPECT_TRUE(take(done.isReached()));
  EXPECT_EQ(getFloats(sum), Floats({103}));
}

namespace {
/// Two contexts on one workspace; the second reads what the first writes.
class ChainTest : public SimulatedTest {
protected:
  Status runChain(bool ordered, Floats &values) {
    Buffer workspace = take(Buffer::allocate(device, MemPlanMemoryDevice, 32));
    Buffer middle = take(Buffer::allocate(device, MemPlanMemoryDevice, 4));
    Context first = makeAdder({1}, {2}, {.workspace = workspace.get()});
    Context second = makeAdder({3}, {}, {.workspace = workspace.get()});
    Event done = take(Event::create(device));
    EXPECT_OK(first.bindResult(0, middle));
    EXPECT_OK(second.bindArgument(1, middle, {1}));
    EXPECT_OK(first.run({}, done.get()));
    Status status = ordered ? second.run({done.get()}) : second.run();
    if (status.ok())
      status = second.readResult(0, values.data(), 4);
    return status.ok() ? first.wait() : status;
  }
};
} // namespace

TEST_F(ChainTest, AnEventOrdersTwoStreams) {
  Floats values(1);
  EXPECT_OK(runChain(true, values));
  EXPECT_EQ(values[0], 206);
}

TEST_F(ChainTest, AMissingEventIsDetected) {
  Floats values(1);
  EXPECT_FAILURE(runChain(false, values), "wait");
  // As on a GPU, a fault ruins the device's context.
  open({});
}

TEST_F(HostMemoryTest, EveryHandleCanBeDroppedMidRun) {
  Buffer sum = makeMapped(device, {0, 0});
  Event done = take(Event::create(device));
  {
    // The model and both arguments have lost their handles already.
    Context context = makeAdder({1, 2}, {3, 4});
    EXPECT_OK(context.bindResult(0, sum));
    EXPECT_OK(context.run({}, done.get()));
    EXPECT_EQ(sim::getStatistics().kernelLaunches, 0);
  }
  EXPECT_EQ(getFloats(sum), Floats({104, 106}));
}

TEST_F(HostMemoryTest, AReplacedBufferOutlivesItsRun) {
  Context context = makeAdder({1}, {2});
  Buffer sum = makeMapped(device, {0});
  EXPECT_OK(context.bindResult(0, sum));
  EXPECT_OK(context.run());
  EXPECT_OK(context.bindArgument(0, makeMapped(device, {50}), {1}));
  EXPECT_OK(context.wait());
  EXPECT_EQ(getFloats(sum), Floats({103}));
}

TEST_F(HostMemoryTest, ABufferOutlivesItsTransfer) {
  Context context = makeAdder({}, {});
  Buffer onDevice = take(Buffer::allocate(device, MemPlanMemoryDevice, 8));
  Buffer back = makeMapped(device, {0, 0});
  EXPECT_OK(context.copy(onDevice, makeMapped(device, {7, 8}), 8));
  EXPECT_OK(context.copy(back, onDevice, 8));
  EXPECT_FAILURE(context.copy(back, onDevice, 9), "the destination has 8");
  EXPECT_OK(context.wait());
  EXPECT_EQ(getFloats(back), Floats({7, 8}));
}

TEST_F(HostMemoryTest, EndingALoanWaitsAndThenRefusesRuns) {
  Context context = makeAdder({1}, {2});
  HostVector<float> sum(1);
  {
    Buffer loan =
        take(Buffer::borrow(device, MemPlanMemoryMapped, sum.data(), 4));
    EXPECT_OK(context.bindResult(0, loan));
    EXPECT_OK(context.run());
    EXPECT_EQ(sum[0], 0);
  }
  EXPECT_EQ(sum[0], 103);
  EXPECT_FAILURE(context.run(), "result 0 was borrowed memory");
}

TEST_F(HostMemoryTest, RefusesSizesThatOverflow) {
  auto allocate = [&](size_t bytes) {
    return Buffer::allocate(device, MemPlanMemoryMapped, bytes).status();
  };
  EXPECT_FAILURE(allocate(SIZE_MAX), "[arithmetic-overflow]");
  EXPECT_FAILURE(allocate(INT64_MAX), "[arithmetic-overflow]");
}

TEST(CpuMemoryTest, OrdinaryMemoryIsUsedInPlace) {
  Device cpu = take(Device::openCpu());
  TestModel add = makeCpuAddModel();
  Context context =
      take(Context::create(take(Model::load(cpu, add.getProgram()))));
  HostVector<float> x{1, 2}, sum(2);
  Buffer in = take(Buffer::borrow(cpu, MemPlanMemoryPageable, x.data(), 8));
  Buffer out = take(Buffer::borrow(cpu, MemPlanMemoryPageable, sum.data(), 8));
  EXPECT_OK(context.bindArgument(0, in, {2}));
  EXPECT_OK(context.bindArgument(1, in, {2}));
  EXPECT_OK(context.bindResult(0, out));
  EXPECT_OK(context.run());
  EXPECT_EQ(sum, HostVector<float>({102, 104}));
  EXPECT_EQ(context.getCounters().copiedBytes, 0U);
}
