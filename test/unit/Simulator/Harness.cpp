//===- Harness.cpp - Runs kernels written in LLVM IR ----------------------===//

#include "Harness.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/SourceMgr.h"

using namespace memplan::sim;

void DeviceTest::SetUp() {
  reset();
  ASSERT_EQ(explain(driver.init(0)), "");
  ASSERT_EQ(explain(driver.primaryCtxRetain(&context, 0)), "");
  ASSERT_EQ(explain(driver.ctxPushCurrent(context)), "");
  stream = makeStream();
}

std::string DeviceTest::explain(cu::Result result) const {
  return result == cu::Result::Success ? ""
                                       : driver.simulator->explainFailure();
}

cu::Stream DeviceTest::makeStream() {
  cu::Stream made = nullptr;
  EXPECT_EQ(explain(driver.streamCreate(&made, cu::kStreamNonBlocking)), "");
  return made;
}

constexpr const char *kPrelude = R"(
  target triple = "nvptx64-nvidia-cuda"
  @shared = external addrspace(3) global [0 x i8], align 1024
  define internal void @sync() convergent {
    call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
    ret void
  }
)";

std::string KernelTest::load(const std::string &parameters,
                             const std::string &body,
                             const std::string &declarations) {
  std::string text = concat(
      kPrelude, declarations, "\ndefine ptx_kernel void @test(", parameters,
      ") {\nentry:\n", "%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n",
      "%b = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()\n", body,
      "\nret void\n}");
  llvm::LLVMContext llvmContext;
  llvm::SMDiagnostic problem;
  auto parsed = llvm::parseAssemblyString(text, problem, llvmContext);
  if (!parsed)
    return (problem.getMessage() + ": " + problem.getLineContents()).str();
  std::string bitcode;
  llvm::raw_string_ostream output(bitcode);
  if (llvm::verifyModule(*parsed, &output))
    return bitcode;
  llvm::WriteBitcodeToFile(*parsed, output);
  std::string failure = explain(
      driver.simulator->loadBitcode(&module, bitcode.data(), bitcode.size()));
  return failure.empty()
             ? explain(driver.moduleGetFunction(&kernel, module, "test"))
             : failure;
}

std::string KernelTest::run(Shape shape, std::vector<Argument> arguments) {
  constexpr const char *kNames[] = {"a", "b", "c", "d"};
  std::vector<void *> values;
  std::vector<MemPlanExtent> extents;
  for (Argument &argument : arguments) {
    int64_t index = values.size();
    values.push_back(&argument.bits);
    if (argument.access)
      extents.push_back({index, toPointer(argument.bits), argument.bytes,
                         argument.access, kNames[index]});
  }
  driver.simulator->describeLaunch(stream, extents.data(), extents.size());
  std::string failure = explain(
      driver.launchKernel(kernel, shape.blocks, 1, 1, shape.threads, 1, 1,
                          shape.sharedBytes, stream, values.data(), nullptr));
  return failure.empty() ? explain(driver.streamSynchronize(stream)) : failure;
}
