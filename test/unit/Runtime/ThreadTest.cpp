//===- ThreadTest.cpp - Contexts of one model on several threads ----------===//

#include "TestModels.h"

#include <thread>

using namespace memplan;
using namespace memplan::runtime;
using namespace memplan::runtime::test;

/// Each thread makes, runs, rebinds and drops its own context, and all share
/// the model and one argument.
static void runOnThreads(const Device &device, const Model &model) {
  Buffer shared = makeMapped(device, {10, 20});
  std::vector<std::jthread> threads;
  for (float own : {1, 2, 3, 4})
    threads.emplace_back([&, own] {
      Context context = take(Context::create(model));
      for (int step = 0; step < 20; ++step) {
        float value = own * step;
        EXPECT_OK(context.bindArgument(step % 2, shared, {2}));
        EXPECT_OK(context.bindArgument(
            1 - step % 2, makeMapped(device, {value, value}), {2}));
        EXPECT_OK(context.run());
        EXPECT_EQ(readFloats(context), Floats({value + 110, value + 120}));
      }
    });
}

using ThreadTest = SimulatedTest;

TEST_F(ThreadTest, OnTheSimulator) { runOnThreads(device, load(add)); }

/// The simulator's lock orders much that this leaves unordered.
TEST_F(ThreadTest, OnTheCpu) {
  Device cpu = take(Device::openCpu());
  TestModel model = makeCpuAddModel();
  runOnThreads(cpu, take(Model::load(cpu, model.getProgram())));
}
