//===- Harness.h - Runs kernels written in LLVM IR --------------*- C++ -*-===//

#ifndef MEMPLAN_TEST_UNIT_SIMULATOR_HARNESS_H
#define MEMPLAN_TEST_UNIT_SIMULATOR_HARNESS_H

#include "Simulator/Program.h"

#include <cstring>
#include <gmock/gmock.h>

namespace memplan::sim {

/// A device with a current context and a stream.
class DeviceTest : public testing::Test {
protected:
  void SetUp() override;
  void TearDown() override { reset(); }

  /// "" for success, and otherwise the simulator's explanation.
  std::string explain(cu::Result result) const;
  cu::Stream makeStream();

  /// Pinned memory, which a test can read and write directly.
  template <typename T>
  std::span<T> allocate(size_t count) {
    void *host = nullptr;
    EXPECT_EQ(explain(driver.memHostAlloc(&host, count * sizeof(T), 0)), "");
    return {static_cast<T *>(host), count};
  }
  /// Element i holds i.
  template <typename T>
  std::span<T> allocateIota(size_t count) {
    std::span<T> data = allocate<T>(count);
    for (size_t index = 0; index < count; ++index)
      data[index] = index;
    return data;
  }

  const runtime::Driver &driver = getDriver();
  cu::Context context = nullptr;
  cu::Stream stream = nullptr;
};

/// A buffer and how it may be used, or a scalar.
struct Argument {
  template <typename T>
  Argument(std::span<T> data, int64_t access = kMemPlanRead | kMemPlanWrite)
      : bits(toAddress(data.data())), bytes(data.size_bytes()), access(access) {
  }
  Argument(uint64_t bits) : bits(bits) {}

  uint64_t bits;
  int64_t bytes = 0, access = 0;
};

struct Shape {
  unsigned threads = 32;
  unsigned blocks = 1;
  unsigned sharedBytes = 0;
};

class KernelTest : public DeviceTest {
protected:
  /// Loads a kernel, which can use `%t` and `%b`, its thread and block, the
  /// dynamic shared memory `@shared`, and the function `@sync`.
  std::string load(const std::string &parameters, const std::string &body,
                   const std::string &declarations = "");
  /// Launches it and waits. Buffers are named a, b, c and so on.
  std::string run(Shape shape, std::vector<Argument> arguments);
  static Counters getCounters() { return getStatistics().kernels["test"]; }

  cu::Module module = nullptr;
  cu::Function kernel = nullptr;
};

} // namespace memplan::sim

#endif // MEMPLAN_TEST_UNIT_SIMULATOR_HARNESS_H
