//===- Pools.cpp - Finding pools and their summaries ----------------------===//

#include "Dialect/Pools.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace memplan;

static bool isNumberedSpace(Attribute space, int64_t number) {
  auto integer = dyn_cast_if_present<IntegerAttr>(space);
  return integer && integer.getValue() == number;
}

bool memplan::isSharedSpace(Attribute space) {
  if (auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space))
    return named.getValue() == gpu::AddressSpace::Workgroup;
  return isNumberedSpace(space, kSharedSpace);
}

bool memplan::isConstantSpace(Attribute space) {
  return isNumberedSpace(space, kConstantSpace);
}

Operation *memplan::lookupOutward(Operation *from, FlatSymbolRefAttr name,
                                  SymbolTableCollection *tables) {
  for (Operation *table = from; table; table = table->getParentOp()) {
    if (!table->hasTrait<OpTrait::SymbolTable>())
      continue;
    if (Operation *found = tables ? tables->lookupSymbolIn(table, name)
                                  : SymbolTable::lookupSymbolIn(table, name))
      return found;
  }
  return nullptr;
}

std::string memplan::getUnusedName(Operation *table, StringRef name) {
  llvm::DenseSet<StringRef> used;
  table->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto symbol = op->getAttrOfType<StringAttr>("sym_name"))
      used.insert(symbol);
    return op->hasTrait<OpTrait::SymbolTable>() ? WalkResult::advance()
                                                : WalkResult::skip();
  });
  std::string candidate = name.str();
  for (unsigned count = 1; used.contains(candidate); ++count)
    candidate = (name + "_" + Twine(count)).str();
  return candidate;
}

PoolOp memplan::getPool(PlaceableOpInterface op,
                        SymbolTableCollection *tables) {
  return dyn_cast_if_present<PoolOp>(
      lookupOutward(op, op.getPoolAttr(), tables));
}

PoolOp memplan::findPool(Operation *from, Attribute space) {
  for (Operation *table = from; table; table = table->getParentOp()) {
    if (!table->hasTrait<OpTrait::SymbolTable>())
      continue;
    for (PoolOp pool : table->getRegion(0).getOps<PoolOp>())
      if (!pool.getHost() && !pool->hasAttr(kAllocatorAttr) &&
          pool.holds(space))
        return pool;
  }
  return {};
}

OperandPools::OperandPools(ModuleOp module) {
  for (auto pool : module.getOps<PoolOp>())
    if (DictionaryAttr operands = kOperandsAttr.get(pool))
      for (NamedAttribute op : operands)
        for (int64_t number :
             cast<DenseI64ArrayAttr>(op.getValue()).asArrayRef())
          pools[{op.getName(), number}] = pool;
}
