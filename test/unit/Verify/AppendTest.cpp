//===- AppendTest.cpp - Appending from a downstream pass ---===//

#include "memplan/Append.h"

#include "memplan/Passes/Verify.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace memplan;

namespace {
class AppendTest : public testing::Test {
protected:
  AppendTest() {
    context.loadDialect<MemPlanDialect, func::FuncDialect>();
    context.getDiagEngine().registerHandler(
        [&](Diagnostic &diagnostic) { messages += diagnostic.str(); });
    module = parseSourceString<ModuleOp>(R"(
      memplan.pool @workspace granule 16 format #memplan.address_format<bits = 8>
      memplan.pool @constant space 4 capacity 8
      memplan.summary @workspace for @main {peak = 112}
      func.func @main() {
        %a = memplan.interval @workspace at 0 : memref<100xi8>
        return
      })",
                                         &context);
  }

  FailureOr<AppendedOp> append(StringRef poolName, int64_t bytes,
                               std::optional<int64_t> alignment = {},
                               int64_t capacity = kMaxBytes) {
    auto pool = module->lookupSymbol<PoolOp>(poolName);
    auto type = MemRefType::get({bytes}, IntegerType::get(&context, 8),
                                AffineMap(), pool.getSpaceAttr());
    return appendStorage(module->getLoc(), pool,
                         {"table", type, nullptr, alignment}, capacity);
  }

  LogicalResult verifyPlan() {
    PassManager pm(&context);
    pm.addPass(createVerifyPass());
    return pm.run(*module);
  }

  std::string print() {
    std::string text;
    llvm::raw_string_ostream(text) << *module;
    return text;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::string messages;
  OwningOpRef<ModuleOp> module;
};
} // namespace

TEST_F(AppendTest, ContinuesEachTime) {
  EXPECT_EQ(append("workspace", 24)->getOffset(), 112);
  AppendedOp second = *append("workspace", 1, 64);
  EXPECT_EQ(second.getOffset(), 192);
  EXPECT_EQ(second.getSymName(), "table_1");
  EXPECT_EQ((*module->getOps<SummaryOp>().begin()).getEnd(), 208);
  EXPECT_TRUE(succeeded(verifyPlan())) << messages;
}

TEST_F(AppendTest, SpillsFromAFullPool) {
  EXPECT_EQ(append("constant", 8)->getPool(), "constant");
  AppendedOp spilled = *append("constant", 1);
  EXPECT_EQ(spilled.getPool(), "workspace");
  EXPECT_EQ(spilled.getType().getMemorySpace(), Attribute());
  EXPECT_TRUE(succeeded(verifyPlan())) << messages;
}

TEST_F(AppendTest, LeavesTheModuleAsItWasAfterARefusal) {
  std::string before = print();
  EXPECT_TRUE(failed(append("workspace", 129)));
  EXPECT_TRUE(failed(append("workspace", 1, 0)));
  EXPECT_TRUE(failed(append("workspace", ShapedType::kDynamic)));
  EXPECT_TRUE(failed(append("constant", 17, {}, 143)));
  EXPECT_EQ(print(), before);
  EXPECT_THAT(messages, testing::ContainsRegex(
                            "address-unrepresentable.*invalid-alignment.*"
                            "deployment-capacity-exceeded"));
  EXPECT_EQ(append("workspace", 128)->getOffset(), 112);
}
