//===- DeploymentTest.cpp - Capacity, workspaces, weights and devices -----===//

#include "TestModels.h"

#include "Runtime/Checksum.h"
#include "Runtime/RunOnce.h"

#include <fstream>

using namespace memplan;
using namespace memplan::runtime;
using namespace memplan::runtime::test;

using DeploymentTest = SimulatedTest;

TEST_F(DeploymentTest, SaysHowMuchDeviceMemoryIsMissing) {
  open({.memoryBytes = 1 << 20});
  add.artifact.workspace.bytes = 2 << 20;
  Status status = Context::create(load(add)).status();
  EXPECT_FAILURE(status, "[deployment-capacity-exceeded] the workspace needs "
                         "2097152 bytes of device memory; ");
  EXPECT_FAILURE(status, " of 1048576 are free");
  EXPECT_EQ(status.getDriverResult(), 2);
}

TEST_F(DeploymentTest, SaysHowMuchSharedMemoryIsMissing) {
  add.artifact.kernels[0].sharedBytes = 232449;
  EXPECT_FAILURE(
      Model::load(device, add.getProgram()).status(),
      "[deployment-capacity-exceeded] kernel add needs 232449 bytes");
}

TEST_F(DeploymentTest, ChecksTheCallersWorkspace) {
  add.artifact.workspace = {32, 64, 80};
  Model model = load(add);
  Buffer block = take(Buffer::allocate(device, MemPlanMemoryDevice, 256));
  auto tryRange = [&](size_t offset, size_t bytes) {
    char *start = static_cast<char *>(block.getDeviceAddress()) + offset;
    Buffer range =
        take(Buffer::borrow(device, MemPlanMemoryDevice, start, bytes));
    return Context::create(model, {.workspace = range.get()})
        .status()
        .getMessage();
  };
  EXPECT_EQ(tryRange(16, 32), "success");
  EXPECT_EQ(tryRange(16, 31),
            "[deployment-capacity-exceeded] the workspace needs 32 bytes, and "
            "the buffer given for it has 31");
  EXPECT_EQ(tryRange(0, 32), "[misaligned] the workspace's address must be 16 "
                             "modulo 64, and is 0");
}

TEST_F(DeploymentTest, PadsItsOwnWorkspaceToTheBase) {
  add.artifact.workspace = {32, 1000, 2075};
  add.artifact.entries[0].results.clear();
  add.entry = [](MemPlanHostFrame *frame) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(frame->workspace) % 1000, 75U);
    frame->calls->fill(frame, frame->workspace, 0, 1, 32);
  };
  Context context = makeAdder({}, {});
  EXPECT_OK(context.run());
  EXPECT_OK(context.wait());
}

TEST_F(DeploymentTest, ContextsShareOneCopyOfTheWeights) {
  Model model = load(add);
  Context first = take(Context::create(model));
  Context second = take(Context::create(model));
  EXPECT_OK(first.wait());
  EXPECT_OK(second.wait());
  EXPECT_EQ(sim::getStatistics().bytesCopied, kMaxLength * 4);
}

TEST_F(DeploymentTest, ChecksAWeightsFile) {
  std::string path = testing::TempDir() + "memplan-weights-XXXXXX";
  close(mkstemp(path.data()));
  std::string weights(std::exchange(add.artifact.weights, {}).get());
  add.artifact.weightsFile = {"unused", 32, computeChecksum(weights)};
  auto loadWith = [&](const std::string &contents) {
    std::ofstream(path, std::ios::binary) << contents;
    return Model::load(device, add.getProgram(), path.c_str());
  };
  EXPECT_FAILURE(loadWith("short").status(), "has 5 bytes, and the model's");
  EXPECT_FAILURE(loadWith(std::string(32, 'x')).status(), "is damaged");

  Context context = take(Context::create(take(loadWith(weights))));
  unlink(path.c_str());
  for (size_t index : {0, 1})
    EXPECT_OK(context.bindArgument(index, makeMapped(device, {1}), {1}));
  EXPECT_OK(context.run());
  EXPECT_EQ(readFloats(context), Floats({102}));
  EXPECT_FAILURE(Model::load(device, add.getProgram(), path.c_str()).status(),
                 "cannot read the weights");
}

TEST_F(DeploymentTest, RefusesTheWrongDevice) {
  EXPECT_FAILURE(
      Model::load(take(Device::openCpu()), add.getProgram()).status(),
      "compiled for sm_90, and the device is CPU");
  EXPECT_FAILURE(Device::openCuda(0, "./no-such-driver.so").status(),
                 "[no-driver] cannot load");
  EXPECT_FAILURE(Device::openCuda(0, "libm.so.6").status(), "has no cuInit");
  add.artifact.modules[0].bitcode = {};
  EXPECT_FAILURE(Model::load(device, add.getProgram()).status(),
                 "cannot be simulated");
}

TEST_F(DeploymentTest, GivesARealDriverTheCubinOrElsePtx) {
  static std::string images;
  Driver real = getTestDriver();
  real.simulator = nullptr;
  real.moduleLoadData = [](cu::Module *, const void *given) {
    images += static_cast<const char *>(given);
    return cu::Result::InvalidImage;
  };
  auto loadFor = [&](const char *chip) {
    add.artifact.modules[0].cubins = {{chip, std::string("cubin")}};
    return Model::load(take(openDevice(real)), add.getProgram()).status();
  };
  EXPECT_FAILURE(loadFor("sm_80"), "neither PTX nor a cubin for sm_90");
  add.artifact.modules[0].ptx = std::string("ptx");
  EXPECT_FAILURE(loadFor("sm_80"), "cuModuleLoadData returned");
  EXPECT_EQ(std::exchange(images, ""), "ptx");
  EXPECT_FALSE(loadFor("sm_90").ok());
  EXPECT_EQ(images, "cubinptx");
}

TEST_F(DeploymentTest, RunsOnceOnEitherDevice) {
  auto toArray = [](float value) {
    return HostArray{{1}, {reinterpret_cast<char *>(&value), sizeof value}};
  };
  for (const TestModel &model : {makeAddModel(), makeCpuAddModel()}) {
    std::vector<HostArray> arguments{toArray(1), toArray(2)};
    RunRequest request{model.artifact.isForCpu() ? nullptr : &getTestDriver()};
    RunOutcome outcome =
        take(runOnce(model.artifact, model.entry, arguments, request));
    EXPECT_EQ(outcome.results.at(0).bytes, toArray(103).bytes);
    EXPECT_EQ(outcome.results.at(0).shape, toArray(103).shape);
  }
}
