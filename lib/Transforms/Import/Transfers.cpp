//===- Transfers.cpp - Arguments and results in the arena -----------------===//

#include "Transforms/Import/Transfers.h"

#include "Analysis/ArgumentAccess.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

static bool isDenseBuffer(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer && buffer.getLayout().isIdentity();
}

static memref::AllocOp allocateLike(OpBuilder &builder, Value model) {
  constexpr int64_t kVectorAlignment = 16;
  auto type = cast<MemRefType>(model.getType());
  SmallVector<Value> sizes;
  for (int64_t dim = 0; dim < type.getRank(); ++dim)
    if (type.isDynamicDim(dim))
      sizes.push_back(
          memref::DimOp::create(builder, model.getLoc(), model, dim));
  return memref::AllocOp::create(builder, model.getLoc(), type, sizes,
                                 builder.getI64IntegerAttr(kVectorAlignment));
}

static void insertIntoEntry(func::FuncOp entry,
                            ArgumentAccessAnalysis &accesses) {
  auto builder = OpBuilder::atBlockBegin(&entry.front());
  SmallVector<Value> arguments, copies, writtenCopies, written;
  for (BlockArgument argument : entry.getArguments()) {
    unsigned index = argument.getArgNumber();
    if (!isDenseBuffer(argument.getType()))
      continue;
    bool isOutput =
        !kDonatedAttr.isSet(entry, index) && accesses.get(entry, index).writes;
    memref::AllocOp copy = allocateLike(builder, argument);
    kTemporaryAttr.set(copy);
    StringAttr name = kNameAttr.get(entry, index);
    kNameAttr.set(
        copy, name ? name : builder.getStringAttr("argument " + Twine(index)));
    argument.replaceUsesWithIf(copy, [](OpOperand &use) {
      return !isa<memref::DimOp>(use.getOwner());
    });
    arguments.push_back(argument);
    copies.push_back(copy);
    if (isOutput) {
      writtenCopies.push_back(copy);
      written.push_back(argument);
    }
  }
  if (!arguments.empty())
    TransferOp::create(builder, entry.getLoc(), arguments, copies);

  for (auto exit : entry.getOps<func::ReturnOp>()) {
    builder.setInsertionPoint(exit);
    SmallVector<Value> sources = writtenCopies, targets = written;
    for (OpOperand &result : exit->getOpOperands()) {
      if (!isDenseBuffer(result.get().getType()))
        continue;
      sources.push_back(result.get());
      result.set(targets.emplace_back(allocateLike(builder, result.get())));
    }
    if (!sources.empty())
      TransferOp::create(builder, exit.getLoc(), sources, targets);
  }
}

void memplan::insertTransfers(ModuleOp module) {
  ArgumentAccessAnalysis accesses(module);
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      insertIntoEntry(function, accesses);
}
