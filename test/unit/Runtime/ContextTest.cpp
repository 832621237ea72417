//===- ContextTest.cpp - Runs, graphs and bindings ------------------------===//

#include "TestModels.h"

using namespace memplan;
using namespace memplan::runtime;
using namespace memplan::runtime::test;

using ContextTest = SimulatedTest;

TEST_F(ContextTest, ThousandRunsCreateNothing) {
  Context context = makeAdder({1, 2}, {10, 20});
  EXPECT_OK(context.prepare());
  sim::Statistics before = sim::getStatistics();
  for (int run = 0; run < 1000; ++run)
    ASSERT_TRUE(context.run().ok());
  EXPECT_EQ(readFloats(context), Floats({111, 122}));

  sim::Statistics after = sim::getStatistics();
  EXPECT_EQ(after.objectsCreated, before.objectsCreated);
  EXPECT_EQ(after.allocations, before.allocations);
  EXPECT_EQ(after.graphLaunches, 1000);
  EXPECT_EQ(after.kernelLaunches, 3000);
  EXPECT_EQ(context.getCounters().recordings, 1U);
}

TEST_F(ContextTest, RebindingUpdatesTheGraphButNotQueuedRuns) {
  Context context = makeAdder({1, 2}, {10, 20});
  Buffer first = makeMapped(device, {0, 0}),
         second = makeMapped(device, {0, 0});
  Buffer other = makeMapped(device, {3, 4});
  EXPECT_OK(context.bindResult(0, first));
  EXPECT_OK(context.run());
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_OK(context.bindResult(0, second));
    EXPECT_OK(context.bindArgument(0, other, {2}));
    EXPECT_OK(context.run());
  }
  EXPECT_OK(context.wait());
  EXPECT_EQ(getFloats(first), Floats({111, 122}));
  EXPECT_EQ(getFloats(second), Floats({113, 124}));
  EXPECT_EQ(context.getCounters().recordings, 2U);
}

TEST_F(ContextTest, FollowsADynamicSizeUpToItsBound) {
  Context context = makeAdder({}, {});
  Buffer ones = makeMapped(device, Floats(kMaxLength + 1, 1));
  for (int64_t length : {2, 0, 8, 3}) {
    EXPECT_OK(context.bindArgument(0, ones, {length}));
    EXPECT_OK(context.bindArgument(1, ones, {length}));
    EXPECT_OK(context.run());
    EXPECT_EQ(readFloats(context), Floats(length, 102));
  }
  EXPECT_FAILURE(context.bindArgument(0, ones, {9}),
                 "[out-of-bounds] argument 0 is f32[?<=8], and dimension 0 has "
                 "size 9, above the bound");
  EXPECT_OK(context.run());
  EXPECT_EQ(readFloats(context), Floats(3, 102));
}

TEST_F(ContextTest, RefusesWrongBindings) {
  Context context = take(Context::create(load(add)));
  Buffer pair = makeMapped(device, {1, 2});
  EXPECT_FAILURE(context.run(), "argument 0, f32[?<=8], has not been bound");
  EXPECT_FAILURE(context.bindArgument(2, pair), "there is no argument 2");
  EXPECT_FAILURE(context.bindArgument(0, pair), "was given 0 sizes");
  EXPECT_FAILURE(context.bindArgument(0, pair, {-1}), "[invalid-size]");
  EXPECT_FAILURE(context.bindArgument(0, pair, {3}),
                 "needs 12 bytes, and its buffer has 8");
  EXPECT_FAILURE(context.bindArgument(0, Buffer()), "null pointer");
  EXPECT_FAILURE(context.setScalar(0, 1.0F), "not a scalar");
  EXPECT_FAILURE(
      context.bindArgument(0, makeMapped(take(Device::openCpu()), {1}), {1}),
      "another device");

  EXPECT_OK(context.bindArgument(0, pair, {2}));
  EXPECT_OK(context.bindArgument(1, pair, {2}));
  EXPECT_OK(context.bindResult(0, pair));
  EXPECT_FAILURE(context.run(), "[live-overlap] the model writes result 0, "
                                "which shares 8 bytes with argument 0");
  EXPECT_OK(context.bindResult(0, makeMapped(device, {0})));
  EXPECT_FAILURE(context.run(), "result 0, f32[?<=8], needs 8 bytes");
  EXPECT_EQ(sim::getStatistics().kernelLaunches, 0);
}

TEST_F(ContextTest, GivesOnlyResultsOfARunThatSucceeded) {
  Context context = makeAdder({1}, {2});
  float value = 0;
  EXPECT_FAILURE(context.readResult(0, &value, 4), "is not there");
  EXPECT_OK(context.prepare());
  EXPECT_FAILURE(context.readResult(0, &value, 4), "is not there");
  EXPECT_OK(context.run());
  EXPECT_FAILURE(context.readResult(0, &value, 3), "there is room for 3");
}

TEST_F(ContextTest, RecoversWhenHostCodeFails) {
  Context context = makeAdder({1, 2}, {3});
  EXPECT_EQ(context.run().getMessage(),
            "[shape-mismatch] x has 2 elements and y 1");
  EXPECT_OK(context.bindArgument(1, makeMapped(device, {3, 4}), {2}));
  EXPECT_OK(context.run());
  EXPECT_EQ(readFloats(context), Floats({104, 106}));
}

TEST_F(ContextTest, ReportsAKernelsAssertionOnce) {
  Context context = makeAdder({-1}, {2});
  EXPECT_OK(context.run());
  EXPECT_EQ(context.wait().getMessage(), "[assertion-failed] x is negative");
  float value = 0;
  EXPECT_FAILURE(context.readResult(0, &value, 4), "the latest run failed");
  EXPECT_OK(context.bindArgument(0, makeMapped(device, {1}), {1}));
  EXPECT_OK(context.run());
  EXPECT_EQ(readFloats(context), Floats({103}));
}

TEST_F(ContextTest, ServesEveryHostCallWithAndWithoutAGraph) {
  for (bool replayable : {true, false}) {
    TestModel busy = makeBusyModel(replayable);
    Model model = load(busy);
    Context context = take(Context::create(model));
    Context other = take(Context::create(model));
    for (Context *each : {&context, &other}) {
      EXPECT_OK(each->bindArgument(0, makeMapped(device, {1, 2}), {2}));
      EXPECT_OK(each->setScalar(1, each == &context ? 2.0F : 10.0F));
      EXPECT_OK(each->run());
    }
    EXPECT_EQ(readFloats(other), Floats({20, 30}));
    int64_t allocations = sim::getStatistics().allocations;
    EXPECT_OK(context.run());
    EXPECT_EQ(readFloats(context), Floats({6, 10}));
    EXPECT_OK(context.setScalar(1, 3.0F));
    EXPECT_OK(context.run());
    EXPECT_EQ(readFloats(context), Floats({12, 21}));
    // A new scalar is recorded only when it comes again.
    EXPECT_EQ(context.getCounters().recordings, replayable ? 1U : 0U);
    EXPECT_OK(context.run());
    EXPECT_EQ(readFloats(context), Floats({15, 27}));
    EXPECT_EQ(context.getCounters().recordings, replayable ? 2U : 0U);
    EXPECT_EQ(sim::getStatistics().allocations, allocations);
  }
}

TEST_F(ContextTest, GrowingShapesDoNotPileUpMemory) {
  TestModel busy = makeBusyModel(true);
  Context context = take(Context::create(load(busy)));
  Buffer x = makeMapped(device, Floats(kMaxLength, 0));
  EXPECT_OK(context.setScalar(1, 1.0F));
  auto getObjectsAfterRun = [&](int64_t length) {
    EXPECT_OK(context.bindArgument(0, x, {length}));
    EXPECT_OK(context.run());
    return sim::getStatistics().liveObjects;
  };
  int64_t objects = getObjectsAfterRun(1);
  for (int64_t length = 2; length <= kMaxLength; ++length)
    EXPECT_EQ(getObjectsAfterRun(length), objects);
  EXPECT_EQ(readFloats(context), Floats(kMaxLength, 1));
}

TEST_F(ContextTest, GrowingAllocationsInALoopShareBlocks) {
  add.artifact.entries[0].results.clear();
  add.entry = [](MemPlanHostFrame *frame) {
    for (int64_t bytes = 1024; bytes <= 2048; ++bytes)
      frame->calls->release(frame, frame->calls->allocate(frame, bytes, 16));
  };
  Context context = makeAdder({}, {});
  int64_t before = sim::getStatistics().allocations;
  EXPECT_OK(context.run());
  EXPECT_EQ(sim::getStatistics().allocations - before, 9);
}

TEST_F(ContextTest, RefusesAGridThatWouldBeTruncated) {
  add.entry = [](MemPlanHostFrame *frame) {
    frame->calls->launch(frame, 0, (1LL << 32) + 1, 1, 1, 1, 1, 1, 0, nullptr,
                         nullptr, 0);
  };
  EXPECT_EQ(makeAdder({1}, {2}).run().getMessage(),
            "[launch-limit] kernel add has grid.x = 4294967297; the limit is "
            "2147483647");
}

TEST_F(ContextTest, ProfilesKernelsAndTransfers) {
  Context context = makeAdder({1, 2}, {3, 4}, {.profile = true});
  EXPECT_OK(context.run());
  EXPECT_EQ(readFloats(context), Floats({104, 106}));
  std::string table = take(context.getProfile(MemPlanProfileTable));
  for (const char *text : {"simulated times", "kernel         2", " 48 ",
                           "  add\n", "device to host", "bytes copied: 8\n"})
    EXPECT_PRED_FORMAT2(testing::IsSubstring, text, table);
  EXPECT_PRED_FORMAT2(testing::IsSubstring,
                      R"({"name": "check", "cat": "kernel", "ph": "X")",
                      take(context.getProfile(MemPlanProfileChromeTrace)));
  EXPECT_FAILURE(makeAdder({}, {}).getProfile(MemPlanProfileTable).status(),
                 "without `profile`");
}
