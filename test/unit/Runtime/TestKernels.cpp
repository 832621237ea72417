//===- TestKernels.cpp - The test models' kernels -------------------------===//
//
// They are written in C++ and given to the simulator's driver, so that no JIT
// and no fibers come between them and the sanitizers.
//
//===----------------------------------------------------------------------===//

#include "TestModels.h"

#include "Simulator/Program.h"

#include <cstring>

using namespace memplan;

namespace {
/// Takes pointers, and calls its body once for each block.
class ElementKernel : public sim::Kernel {
public:
  using Body = std::function<void(float *const *buffers, uint32_t index)>;

  ElementKernel(uint32_t pointers, Body body) : body(std::move(body)) {
    for (uint32_t index = 0; index < pointers; ++index)
      signature.parameters.push_back({index * 8, 8, true});
  }

  const sim::Signature &getSignature() const override { return signature; }

  sim::MaybeFault run(const sim::Launch &launch,
                      std::span<const runtime::SharedRange>,
                      const sim::DeviceView &, sim::Counters &) override {
    float *buffers[3];
    std::memcpy(static_cast<void *>(buffers), launch.parameters.data(),
                signature.parameters.size() * 8);
    for (uint32_t index = 0; index < launch.grid[0]; ++index)
      body(buffers, index);
    return std::nullopt;
  }

private:
  sim::Signature signature;
  Body body;
};

class TestProgram : public sim::Program {
public:
  runtime::Result<sim::Kernel *> getKernel(const std::string &name) override {
    return name == "add" ? &add : name == "scale" ? &scale : &check;
  }
  const std::map<std::string, sim::Span> &getVariables() const override {
    return variables;
  }

private:
  float factor = 0;
  std::map<std::string, sim::Span> variables{
      {"factor", {sim::toAddress(&factor), sizeof factor}}};

  ElementKernel add{3, [](float *const *buffers, uint32_t i) {
                      buffers[2][i] = buffers[0][i] + buffers[1][i];
                    }};
  ElementKernel scale{1, [this](float *const *buffers, uint32_t i) {
                        buffers[0][i] *= factor;
                      }};
  ElementKernel check{2, [](float *const *buffers, uint32_t i) {
                        if (buffers[0][i] < 0)
                          *reinterpret_cast<uint32_t *>(buffers[1]) = 1;
                      }};
};
} // namespace

const runtime::Driver &runtime::test::getTestDriver() {
  static const Driver &driver =
      sim::getDriver([](std::string_view) -> std::unique_ptr<sim::Program> {
        return std::make_unique<TestProgram>();
      });
  return driver;
}
