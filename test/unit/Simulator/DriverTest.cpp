//===- DriverTest.cpp - The rules of the driver's calls -------------------===//

#include "Harness.h"

#include <thread>

using namespace memplan::sim;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

namespace {
struct DriverTest : KernelTest {
  std::string fill(std::span<int> data, int value, cu::Stream on) {
    return explain(
        driver.memsetD32Async(toAddress(data.data()), value, data.size(), on));
  }
  cu::Event record(cu::Stream on) {
    cu::Event event = nullptr;
    EXPECT_EQ(explain(driver.eventCreate(&event, 0)), "");
    EXPECT_EQ(explain(driver.eventRecord(event, on)), "");
    return event;
  }
  cu::Graph capture(const std::function<void()> &calls) {
    cu::Graph graph = nullptr;
    EXPECT_EQ(
        explain(driver.streamBeginCapture(stream, cu::CaptureMode::Global)),
        "");
    calls();
    driver.streamEndCapture(stream, &graph);
    return graph;
  }
};
} // namespace

TEST_F(DriverTest, ACallNeedsACurrentContext) {
  cu::Address address;
  std::thread([&] {
    EXPECT_EQ(driver.memAlloc(&address, 8), cu::Result::InvalidContext);
  }).join();
  reset();
  EXPECT_EQ(driver.memAlloc(&address, 8), cu::Result::NotInitialized);
}

TEST_F(DriverTest, WorkRunsOnlyWhenItIsWaitedFor) {
  std::span<int> data = allocate<int>(4);
  ASSERT_EQ(fill(data, 1, stream), "");
  cu::Event first = record(stream);
  ASSERT_EQ(fill(data, 2, stream), "");
  EXPECT_THAT(data, Each(-1));
  EXPECT_EQ(driver.eventQuery(first), cu::Result::NotReady);
  ASSERT_EQ(explain(driver.eventSynchronize(first)), "");
  EXPECT_THAT(data, Each(1));
  EXPECT_EQ(checkHostAccess(data.data(), 4, false).getKind(), "missing-wait");
  cu::Event second = record(stream);
  ASSERT_EQ(explain(driver.streamSynchronize(stream)), "");
  EXPECT_THAT(data, Each(2));
  EXPECT_TRUE(checkHostAccess(data.data(), 4, false).ok());
  float milliseconds = 0;
  EXPECT_EQ(explain(driver.eventElapsedTime(&milliseconds, first, second)), "");
  EXPECT_GT(milliseconds, 0);
}

TEST_F(DriverTest, StreamsThatShareBytesNeedAnEvent) {
  std::span<int> data = allocate<int>(4), other = allocate<int>(4);
  cu::Stream second = makeStream(), third = makeStream();
  ASSERT_EQ(fill(data, 1, stream), "");
  EXPECT_EQ(fill(other, 1, second), "");
  EXPECT_THAT(fill(data, 2, second),
              StartsWith("[missing-wait] a fill writes"));
  // The order passes through the second stream to the third.
  driver.streamWaitEvent(second, record(stream), 0);
  driver.streamWaitEvent(third, record(second), 0);
  EXPECT_EQ(fill(data, 3, third), "");
  ASSERT_EQ(explain(driver.streamSynchronize(third)), "");
  EXPECT_THAT(data, Each(3));
}

TEST_F(DriverTest, TheDefaultStreamWaitsForBlockingOnes) {
  std::span<int> data = allocate<int>(4);
  cu::Stream blocking;
  ASSERT_EQ(explain(driver.streamCreate(&blocking, 0)), "");
  EXPECT_EQ(fill(data, 1, blocking), "");
  EXPECT_EQ(fill(data, 2, nullptr), "");
  EXPECT_EQ(fill(data, 3, blocking), "");
  EXPECT_THAT(fill(data, 4, stream), StartsWith("[missing-wait]"));
}

TEST_F(DriverTest, MemoryInUseCannotBeFreed) {
  std::span<int> data = allocate<int>(4);
  ASSERT_EQ(fill(data, 1, stream), "");
  EXPECT_THAT(explain(driver.memFreeHost(data.data())),
              StartsWith("[missing-wait]"));
  driver.streamSynchronize(stream);
  EXPECT_EQ(explain(driver.memFreeHost(data.data())), "");
  EXPECT_EQ(driver.memFreeHost(data.data()), cu::Result::InvalidValue);
}

TEST_F(DriverTest, PageableMemoryIsStaged) {
  cu::Address device;
  ASSERT_EQ(explain(driver.memAlloc(&device, 4)), "");
  EXPECT_EQ(device % 512, 256);
  int value = 7;
  ASSERT_EQ(explain(driver.memcpyHtoDAsync(device, &value, 4, stream)), "");
  value = 0;
  ASSERT_EQ(explain(driver.memcpyDtoHAsync(&value, device, 4, stream)), "");
  EXPECT_EQ(value, 7);
  EXPECT_EQ(getStatistics().bytesCopied, 8);
  EXPECT_THAT(explain(driver.memcpyDtoHAsync(&value, device + 1, 4, stream)),
              StartsWith("[out-of-bounds]"));
}

TEST_F(DriverTest, AKernelReachesHostMemoryOnlyOnceItIsRegistered) {
  int value = 0;
  ASSERT_EQ(load("ptr %p", "store i32 5, ptr %p"), "");
  ASSERT_EQ(explain(driver.memHostRegister(&value, 4, cu::kHostDeviceMap)), "");
  EXPECT_EQ(run({}, {toAddress(&value)}), "");
  EXPECT_EQ(value, 5);
  ASSERT_EQ(explain(driver.memHostUnregister(&value)), "");
  EXPECT_THAT(run({}, {toAddress(&value)}),
              HasSubstr("where the device has no memory"));
}

TEST_F(DriverTest, LaunchesHaveLimits) {
  ASSERT_EQ(load("", ""), "");
  EXPECT_THAT(explain(driver.launchKernel(kernel, 1, 65536, 1, 1, 1, 1, 0,
                                          stream, nullptr, nullptr)),
              StartsWith("[launch-limit] the grid's size in y is 65536"));
  EXPECT_THAT(run({.threads = 1025}, {}), StartsWith("[launch-limit]"));
  EXPECT_EQ(run({.sharedBytes = 49152}, {}), "");
  EXPECT_THAT(run({.sharedBytes = 49153}, {}), HasSubstr("opted in to 49152"));
  auto optIn = cu::FunctionAttribute::MaxDynamicSharedSizeBytes;
  EXPECT_EQ(driver.funcSetAttribute(kernel, optIn, 232449),
            cu::Result::InvalidValue);
  EXPECT_EQ(driver.funcSetAttribute(kernel, optIn, 232448),
            cu::Result::Success);
  EXPECT_EQ(run({.sharedBytes = 232448}, {}), "");
}

TEST_F(DriverTest, AKernelsFaultLastsUntilTheContextIsDestroyed) {
  ASSERT_EQ(load("", "call void @llvm.trap()"), "");
  EXPECT_THAT(run({}, {}), StartsWith("[trap]"));
  cu::Address address;
  EXPECT_EQ(driver.memAlloc(&address, 8), cu::Result::LaunchFailed);
  driver.primaryCtxRelease(0);
  EXPECT_EQ(getStatistics().liveObjects, 2) << "the stream and the module leak";
  driver.primaryCtxRetain(&context, 0);
  EXPECT_EQ(driver.memAlloc(&address, 8), cu::Result::Success);
  EXPECT_EQ(driver.streamSynchronize(stream), cu::Result::InvalidHandle);
}

TEST_F(DriverTest, AGraphIsReplayedAndUpdated) {
  std::span<int> data = allocate<int>(4);
  cu::GraphExec exec;
  ASSERT_EQ(explain(driver.graphInstantiate(
                &exec, capture([&] { fill(data, 1, stream); }), 0)),
            "");
  driver.streamSynchronize(stream);
  EXPECT_THAT(data, Each(-1));

  cu::GraphUpdateInfo info;
  ASSERT_EQ(explain(driver.graphLaunch(exec, stream)), "");
  ASSERT_EQ(explain(driver.graphExecUpdate(
                exec, capture([&] { fill(data, 2, stream); }), &info)),
            "");
  driver.streamSynchronize(stream);
  EXPECT_THAT(data, Each(1))
      << "an update does not change a launch that is queued";
  driver.graphLaunch(exec, stream);
  driver.streamSynchronize(stream);
  EXPECT_THAT(data, Each(2));
  EXPECT_EQ(driver.graphExecUpdate(exec, capture([] {}), &info),
            cu::Result::GraphExecUpdateFailure);

  driver.memFreeHost(data.data());
  driver.graphLaunch(exec, stream);
  EXPECT_THAT(explain(driver.streamSynchronize(stream)),
              HasSubstr("which was freed"));
}

TEST_F(DriverTest, ACaptureIsSpoiledByWaitingOrAllocating) {
  cu::Address address;
  EXPECT_EQ(capture([&] { driver.streamSynchronize(stream); }), nullptr);
  EXPECT_EQ(capture([&] { driver.memAlloc(&address, 8); }), nullptr);
  EXPECT_NE(capture([] {}), nullptr);
}

TEST_F(DriverTest, OnlyBitcodeCanBeLoaded) {
  EXPECT_THAT(explain(driver.moduleLoadData(&module, ".version 8.0")),
              HasSubstr("exists only as PTX"));
  EXPECT_EQ(driver.simulator->loadBitcode(&module, "not bitcode", 11),
            cu::Result::InvalidImage);
}

TEST_F(DriverTest, ThreadsShareTheDevice) {
  ASSERT_EQ(load("ptr %p",
                 "call void @sync()\natomicrmw add ptr %p, i32 1 monotonic"),
            "");
  auto work = [&] {
    driver.ctxPushCurrent(context);
    cu::Stream own = makeStream();
    int *count = allocateIota<int>(1).data();
    void *parameters[] = {static_cast<void *>(&count)};
    for (int launch = 0; launch < 50; ++launch) {
      driver.launchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, own, parameters,
                          nullptr);
      EXPECT_EQ(explain(driver.streamSynchronize(own)), "");
    }
    EXPECT_EQ(*count, 50 * 64);
  };
  std::jthread first(work), second(work), third(work);
}
