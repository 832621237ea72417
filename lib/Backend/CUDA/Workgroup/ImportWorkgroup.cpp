//===- ImportWorkgroup.cpp - Workgroup buffers become local buffers -------===//

#include "memplan/Passes/Kernel.h"

#include "Analysis/Calls.h"
#include "Analysis/Lifetimes.h"
#include "Analysis/Uniformity.h"
#include "Backend/CUDA/Workgroup/SharedUses.h"
#include "Dialect/Layout.h"
#include "Dialect/Pools.h"
#include "memplan/Target.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace memplan {
#define GEN_PASS_DEF_IMPORTWORKGROUPPASS
#include "memplan/Passes/Kernel.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

namespace {
/// An attribution or an allocation.
struct WorkgroupBuffer {
  Value value;
  DictionaryAttr attributes;
  IntegerAttr alignment;
};
} // namespace

static ArrayRef<BlockArgument> getAttributions(Operation *kernel) {
  auto function = dyn_cast<gpu::GPUFuncOp>(kernel);
  return function ? function.getWorkgroupAttributions()
                  : cast<gpu::LaunchOp>(kernel).getWorkgroupAttributions();
}

static LogicalResult verifyAttributions(Operation *root) {
  WalkResult result = root->walk([](gpu::GPUFuncOp kernel) {
    for (auto [index, buffer] :
         llvm::enumerate(kernel.getWorkgroupAttributions()))
      if (DictionaryAttr attributes =
              kernel.getworkgroupAttributionAttrs(index);
          attributes &&
          failed(MemPlanDialect::verifyAttribution(buffer, attributes)))
        return WalkResult::interrupt();
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

static bool canBeLocal(const WorkgroupBuffer &buffer) {
  auto type = dyn_cast<MemRefType>(buffer.value.getType());
  return type && isSharedSpace(type.getMemorySpace()) && getRequest(type) &&
         !buffer.attributes.contains(kUnplannedAttr);
}

static SmallVector<WorkgroupBuffer> findWorkgroupBuffers(Operation *kernel) {
  SmallVector<WorkgroupBuffer> buffers;
  auto function = dyn_cast<gpu::GPUFuncOp>(kernel);
  for (auto [index, argument] : llvm::enumerate(getAttributions(kernel))) {
    DictionaryAttr attributes =
        function ? function.getworkgroupAttributionAttrs(index) : nullptr;
    if (!attributes)
      attributes = DictionaryAttr::get(kernel->getContext());
    buffers.push_back(
        {argument, attributes, attributes.getAs<IntegerAttr>("llvm.align")});
  }
  kernel->walk([&](memref::AllocOp op) {
    buffers.push_back({op, op->getAttrDictionary(), op.getAlignmentAttr()});
  });
  llvm::erase_if(buffers, std::not_fn(canBeLocal));
  return buffers;
}

static PoolOp findOrDeclareSharedPool(Operation *kernel) {
  Attribute space = gpu::AddressSpaceAttr::get(kernel->getContext(),
                                               gpu::AddressSpace::Workgroup);
  if (PoolOp pool = findPool(kernel, space))
    return pool;
  const Chip *largest = llvm::max_element(getChips(), [](auto &lhs, auto &rhs) {
    return lhs.sharedPerBlock < rhs.sharedPerBlock;
  });
  Target target = cantFail(loadTarget(largest->name));
  auto shared = llvm::find_if(target.pools, [](const PoolDescription &pool) {
    return pool.space == kSharedSpace;
  });
  auto module = kernel->getParentOfType<ModuleOp>();
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  return PoolOp::create(builder, module.getLoc(),
                        getUnusedName(module, shared->name), space,
                        shared->rules);
}

/// Why a kernel's workgroup buffers must stay as they are, if they must.
static StringRef findImportObstacle(Operation *kernel, PoolOp pool) {
  if (!pool.isLocal())
    return "their pool has no capacity";
  if (kernel->getRegion(0).hasOneBlock())
    return {};
  // Their operands would no longer be valid symbols inside another region.
  WalkResult affine = kernel->walk([](Operation *op) {
    return isa_and_present<affine::AffineDialect>(op->getDialect())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return affine.wasInterrupted() ? "it mixes affine ops with branches" : "";
}

/// Moves a kernel's code into a scope. A scope has one block, so several go
/// inside an `scf.execute_region`. Returns the block that the code starts in.
static Block *wrapInScope(Operation *kernel) {
  Region &body = kernel->getRegion(0);
  Block *entry = &body.front();
  Block *code = entry->splitBlock(entry->begin());
  Location loc = kernel->getLoc();
  auto builder = OpBuilder::atBlockEnd(entry);
  auto scope = ScopeOp::create(builder, loc);
  if (isa<gpu::LaunchOp>(kernel))
    gpu::TerminatorOp::create(builder, loc);
  else
    gpu::ReturnOp::create(builder, loc);

  Block *inside = scope.getBody();
  if (code == &body.back()) {
    code->getTerminator()->erase();
    inside->getOperations().splice(inside->begin(), code->getOperations());
    code->erase();
    return inside;
  }
  builder.setInsertionPointToStart(inside);
  Region &blocks =
      scf::ExecuteRegionOp::create(builder, loc, TypeRange()).getRegion();
  blocks.getBlocks().splice(blocks.end(), body.getBlocks(), code->getIterator(),
                            body.end());
  for (Block &block : blocks)
    if (isa<gpu::ReturnOp, gpu::TerminatorOp>(block.back())) {
      block.back().erase();
      builder.setInsertionPointToEnd(&block);
      scf::YieldOp::create(builder, loc);
    }
  return code;
}

static void eraseAttribution(Operation *kernel, BlockArgument argument) {
  ArrayRef<BlockArgument> all = getAttributions(kernel);
  size_t index = llvm::find(all, argument) - all.begin();
  Builder builder(kernel);
  kernel->setAttr(gpu::GPUFuncOp::getNumWorkgroupAttributionsAttrName(),
                  builder.getI64IntegerAttr(all.size() - 1));
  argument.getOwner()->eraseArgument(argument.getArgNumber());

  auto function = dyn_cast<gpu::GPUFuncOp>(kernel);
  ArrayAttr old = function ? function.getWorkgroupAttribAttrsAttr() : nullptr;
  if (!old || index >= old.size())
    return;
  SmallVector<Attribute> rest(old.getValue());
  rest.erase(rest.begin() + index);
  function.setWorkgroupAttribAttrsAttr(
      rest.empty() ? nullptr : builder.getArrayAttr(rest));
}

/// The last block, outside any loop, that comes before all uses of `buffer`.
/// Lifetimes start no later than the end of the block that defines a buffer.
static Block *findHome(Value buffer, Block *start, DominanceInfo &dominance) {
  Block *home = nullptr;
  for (Operation *user : buffer.getUsers()) {
    Block *block =
        start->getParent()->findAncestorBlockInRegion(*user->getBlock());
    if (!dominance.isReachableFromEntry(block))
      return start;
    home = home ? dominance.findNearestCommonDominator(home, block) : block;
  }
  while (home && home != start && home->isReachable(home))
    home = dominance.getNode(home)->getIDom()->getBlock();
  return home ? home : start;
}

static void replaceWithLocal(const WorkgroupBuffer &buffer, Operation *kernel,
                             PoolOp pool, Block *home) {
  auto builder = OpBuilder::atBlockBegin(home);
  Value value = buffer.value;
  Operation *allocation = value.getDefiningOp();
  if (allocation)
    builder.setInsertionPoint(allocation);
  auto local = LocalOp::create(builder, value.getLoc(),
                               cast<MemRefType>(value.getType()),
                               FlatSymbolRefAttr::get(pool));
  if (buffer.alignment)
    local.setAlignment(buffer.alignment.getValue().getSExtValue());
  local.setLabelAttr(buffer.attributes.getAs<StringAttr>(kNameAttr));
  local.setPinned(kNoReuseAttr.isSet(buffer.attributes));
  for (Operation *user : llvm::make_early_inc_range(value.getUsers()))
    if (isa<memref::DeallocOp>(user))
      user->erase();
  value.replaceAllUsesWith(local);
  if (allocation)
    allocation->erase();
  else
    eraseAttribution(kernel, cast<BlockArgument>(value));
}

static void importKernel(Operation *kernel) {
  SmallVector<WorkgroupBuffer> buffers = findWorkgroupBuffers(kernel);
  if (buffers.empty())
    return;
  PoolOp pool = findOrDeclareSharedPool(kernel);
  if (StringRef obstacle = findImportObstacle(kernel, pool);
      !obstacle.empty()) {
    emitRemark(kernel->getLoc())
        << "this kernel's workgroup buffers are not packed: " << obstacle;
    return;
  }
  Block *start = wrapInScope(kernel);
  DominanceInfo dominance;
  for (const WorkgroupBuffer &buffer : llvm::reverse(buffers))
    replaceWithLocal(buffer, kernel, pool,
                     findHome(buffer.value, start, dominance));
}

static bool mayShareBytes(LocalOp lhs, LocalOp rhs,
                          const Lifetimes &lifetimes) {
  Lifetime one = lifetimes.get(lhs), other = lifetimes.get(rhs);
  auto beginsIn = [](const Lifetime &inner, const Lifetime &outer) {
    return llvm::any_of(inner.parts,
                        [&](Steps part) { return outer.contains(part.begin); });
  };
  return !lhs.getPinned() && !rhs.getPinned() &&
         (!(beginsIn(one, other) || beginsIn(other, one)) ||
          lifetimes.areExclusive(lhs, one, rhs, other));
}

static void pinDivergentBuffers(Operation *kernel, const LocalSet &buffers,
                                const Lifetimes &lifetimes) {
  Uniformity uniformity(kernel);
  llvm::MapVector<Operation *, LocalSet> apart;
  for (const auto &[op, used] : findSharedUses(buffers, lifetimes.getFlow()))
    if (Operation *split = uniformity.getSplit(op))
      apart[split].insert_range(used);

  auto getBytes = [](LocalOp op) { return op.getRequest().size.get(); };
  for (const LocalSet &used : llvm::make_second_range(apart))
    for (auto [index, one] : llvm::enumerate(used))
      for (LocalOp other : llvm::drop_begin(used, index + 1))
        if (mayShareBytes(one, other, lifetimes))
          LocalOp(getBytes(one) < getBytes(other) ? one : other)
              .setPinned(true);
}

namespace {
struct ImportWorkgroup
    : memplan::impl::ImportWorkgroupPassBase<ImportWorkgroup> {
  void runOnOperation() override {
    if (failed(verifyAttributions(getOperation())))
      return signalPassFailure();
    bool hasKernels = false;
    getOperation().walk([&](Operation *op) {
      if (!isKernel(op))
        return;
      hasKernels = true;
      ++numKernels;
      importKernel(op);
    });
    if (!hasKernels)
      return markAllAnalysesPreserved();
    SharedBuffers functions = findSharedBuffers(getOperation());
    if (functions.empty())
      return;
    Calls calls(getOperation());
    for (const auto &[function, kernels] : functions) {
      Lifetimes lifetimes(function, calls);
      for (const auto &[kernel, buffers] : kernels)
        pinDivergentBuffers(kernel, buffers, lifetimes);
    }
  }
};
} // namespace
