//===- TestModels.h - Models with host code written in C++ ------*- C++ -*-===//

#ifndef MEMPLAN_TEST_UNIT_RUNTIME_TESTMODELS_H
#define MEMPLAN_TEST_UNIT_RUNTIME_TESTMODELS_H

#include "Runtime/Artifact.h"
#include "Simulator/Simulator.h"
#include "memplan/Runtime/RuntimeCxx.h"

#include <deque>
#include <gtest/gtest.h>

#define EXPECT_OK(status) EXPECT_EQ((status).getMessage(), "success")
#define EXPECT_FAILURE(status, text)                                           \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, text, (status).getMessage())

namespace memplan::runtime::test {

using Floats = std::vector<float>;

/// The bound of every test model's vectors.
inline constexpr int64_t kMaxLength = 8;

struct TestModel {
  Artifact artifact;
  MemPlanHostEntry entry;
  std::deque<std::string> containers;

  /// The artifact as it stands, valid while this object is.
  MemPlanProgram getProgram() {
    const std::string &bytes = containers.emplace_back(writeArtifact(artifact));
    return {bytes.data(), bytes.size(), entry};
  }
};

/// (x, y) -> x + y + 100, through the workspace, with the 100s as weights. It
/// asserts that no x is negative.
TestModel makeAddModel();
/// The same for the CPU, without the assertion.
TestModel makeCpuAddModel();
/// (x, scalar s) -> s * (x + 1 + the sum of the earlier runs' x), by way of
/// every call of the host ABI. Unless `replayable`, it also reads the device.
TestModel makeBusyModel(bool replayable);

/// Throws on failure, which ends the test with the message.
template <typename T>
T take(Result<T> result) {
  if (!result.ok())
    throw std::runtime_error(result.status().getMessage());
  return *std::move(result);
}

/// The simulator, with the kernels of these models.
const Driver &getTestDriver();
Result<Device> openDevice(const Driver &driver);
Buffer makeMapped(const Device &device, const Floats &values);
Floats getFloats(const Buffer &buffer);
/// Waits for the first result, which has rank 1.
Floats readFloats(Context &context);

/// A fresh simulated device, which each test must leave empty.
class SimulatedTest : public testing::Test {
protected:
  void SetUp() override { open({}); }
  void TearDown() override;
  void open(const sim::DeviceModel &chip);

  Model load(TestModel &model) {
    return take(Model::load(device, model.getProgram()));
  }
  /// A context of the add model, bound to mapped copies of `x` and `y`.
  Context makeAdder(const Floats &x, const Floats &y,
                    const MemPlanContextOptions &options = {});

  TestModel add = makeAddModel();
  Device device;
};

} // namespace memplan::runtime::test

#endif // MEMPLAN_TEST_UNIT_RUNTIME_TESTMODELS_H
