//===- AsyncOpTest.cpp - An embedder's own transfers ----------------------===//

#include "memplan/Dialect/MemPlan.h"
#include "memplan/Pipelines.h"
#include "memplan/Report.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace {
/// It reads and writes each of its buffers.
template <typename Self, template <typename> class... Traits>
struct BufferOp : Op<Self, MemoryEffectOpInterface::Trait, Traits...> {
  using Op<Self, MemoryEffectOpInterface::Trait, Traits...>::Op;
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
    for (OpOperand &use : (*this)->getOpOperands()) {
      effects.emplace_back(MemoryEffects::Read::get(), &use);
      effects.emplace_back(MemoryEffects::Write::get(), &use);
    }
  }
};

struct PlainOp : BufferOp<PlainOp> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PlainOp)
  using BufferOp::BufferOp;
  static StringRef getOperationName() { return "npu.plain"; }
};

struct StartOp : BufferOp<StartOp, memplan::AsyncOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StartOp)
  using BufferOp::BufferOp;
  static StringRef getOperationName() { return "npu.start"; }
  Value getStartedToken() { return (*this)->getResult(0); }
};

struct WaitOp : BufferOp<WaitOp, memplan::AsyncOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(WaitOp)
  using BufferOp::BufferOp;
  static StringRef getOperationName() { return "npu.wait"; }
  SmallVector<Value> getAwaitedTokens() { return (*this)->getOperands(); }
};

struct NPUDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NPUDialect)
  explicit NPUDialect(MLIRContext *context)
      : Dialect("npu", context, TypeID::get<NPUDialect>()) {
    addOperations<PlainOp, StartOp, WaitOp>();
  }
  static StringRef getDialectNamespace() { return "npu"; }
};
} // namespace

/// `a` is sent off, `b` is used before the wait for that, and `c` after it.
static memplan::Plan planTransfer(StringRef start, StringRef token,
                                  StringRef wait) {
  DialectRegistry registry;
  registry.insert<NPUDialect>();
  memplan::registerDialects(registry);
  MLIRContext context(registry);
  context.getDiagEngine().registerHandler([](Diagnostic &) {});
  auto module = parseSourceString<ModuleOp>(llvm::formatv(R"(
    !m = memref<64xi8>
    func.func @main() {{
      %a = memref.alloc() : !m
      %b = memref.alloc() : !m
      %c = memref.alloc() : memref<128xi8>
      %t = "npu.{0}"(%a) : (!m) -> {1}
      "npu.plain"(%b) : (!m) -> ()
      "npu.{2}"(%t) : ({1}) -> ()
      "npu.plain"(%c) : (memref<128xi8>) -> ()
      return
    })",
                                                          start, token, wait)
                                                .str(),
                                            &context);
  PassManager pm(&context);
  memplan::buildPlacePipeline(pm, {});
  EXPECT_TRUE(succeeded(pm.run(*module)));
  return llvm::cantFail(memplan::readPlan(*module));
}

TEST(AsyncOp, ABufferLivesUntilItsWait) {
  for (StringRef token : {"i32", "index", "!async.token", "!gpu.async.token"}) {
    memplan::Plan plan = planTransfer("start", token, "wait");
    const auto &buffers = plan.pools.front().buffers;
    ASSERT_EQ(buffers.size(), 3U) << token.str();
    EXPECT_NE(buffers[0].offset, buffers[1].offset);
    EXPECT_EQ(plan.workspaceBytes, 128);
  }
}

TEST(AsyncOp, WithoutTheInterfaceItsBufferIsLeftAlone) {
  for (StringRef token : {"i32", "index", "!async.token"})
    EXPECT_EQ(planTransfer("plain", token, "plain").unplanned.size(), 1U)
        << token.str();
}
