//===- Transfers.cpp - Host ops on device memory --------------------------===//
//
// Every buffer of a host function is on the device, but for two kinds: stack
// slots that only host code uses, and buffers of a host pool. An op on device
// memory becomes a call to the runtime, or is refused. None is left to run.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/ToNVVM/Kernels.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;

namespace {
class TransferLowering {
public:
  TransferLowering(HostBuilder &builder, runtime::Artifact &artifact)
      : builder(builder), artifact(artifact) {}

  LogicalResult lower(Operation *op);

private:
  LogicalResult lowerCopy(Operation *op, Value from, Value to);
  LogicalResult lowerMemset(gpu::MemsetOp op);
  LogicalResult lowerElementAccess(Operation *op, Value memref,
                                   ValueRange indices, Value stored);
  LogicalResult checkHostOp(Operation *op);
  bool isStaged(Value buffer);
  bool onlyForwards(Operation *op);

  HostBuilder &builder;
  runtime::Artifact &artifact;
  SymbolTableCollection symbols;
};
} // namespace

static bool isStackSlot(Value buffer) {
  return buffer.getDefiningOp<memref::AllocaOp>() &&
         llvm::all_of(buffer.getUsers(),
                      llvm::IsaPred<memref::LoadOp, memref::StoreOp>);
}

bool TransferLowering::isStaged(Value buffer) {
  auto interval = getViewedBuffer(buffer).getDefiningOp<IntervalOp>();
  return interval && getPool(interval, &symbols).getHost();
}

/// Whether an op hands buffers on, or asks about them, and touches no element.
bool TransferLowering::onlyForwards(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return !symbols
                .lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr())
                .isExternal();
  return isMemoryEffectFree(op) || op->hasTrait<OpTrait::IsTerminator>() ||
         isa_and_present<MemPlanDialect>(op->getDialect()) ||
         isa<RegionBranchOpInterface, gpu::LaunchFuncOp, memref::DeallocOp>(op);
}

static bool isStrided(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && type.isStrided();
}

/// The first of the trailing dimensions that lie densely in memory.
static int64_t getFirstDenseDim(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  return type.getRank() - type.getNumContiguousTrailingDims();
}

static void remarkOnTransfer(Operation *op, StringRef what) {
  emitRemark(op->getLoc()) << "'" << op->getName() << "' stays on the host, as "
                           << what;
}

LogicalResult TransferLowering::lowerCopy(Operation *op, Value from, Value to) {
  if (!isStrided(from) || !isStrided(to))
    return checkHostOp(op);
  int64_t outerDims = std::max(getFirstDenseDim(from), getFirstDenseDim(to));
  if (outerDims > 0)
    remarkOnTransfer(op, "one device copy for each contiguous row");

  SmallVector<Value> indices;
  for (int64_t dim = 0; dim < outerDims; ++dim) {
    auto loop =
        scf::ForOp::create(builder, builder.getWord(0),
                           builder.getSize(from, dim), builder.getWord(1));
    indices.push_back(loop.getInductionVar());
    builder.setInsertionPointToStart(loop.getBody());
  }
  builder.call(offsetof(MemPlanHostCalls, copy),
               {builder.getAddress(to, indices),
                builder.getAddress(from, indices),
                builder.getDenseBytes(from, outerDims)});
  eraseOrderedOp(builder, op);
  return success();
}

LogicalResult TransferLowering::lowerMemset(gpu::MemsetOp op) {
  Value buffer = op.getDst(), pattern = op.getValue();
  Type element = pattern.getType();
  if (!element.isIntOrFloat() || element.getIntOrFloatBitWidth() > 32 ||
      !isStrided(buffer) || getFirstDenseDim(buffer) > 0)
    return emitKind(op.getLoc(), Kind::Unsupported)
           << "'gpu.memset' needs a contiguous buffer with elements of up to "
              "32 bits; use 'linalg.fill' for "
           << buffer.getType();
  pattern = builder.createOrFold<arith::BitcastOp>(
      builder.getIntegerType(element.getIntOrFloatBitWidth()), pattern);
  Value count = builder.getWord(1);
  for (Value size : builder.getSizes(buffer))
    count = builder.multiply(count, size);
  builder.call(offsetof(MemPlanHostCalls, fill),
               {builder.getAddress(buffer),
                arith::ExtUIOp::create(builder, builder.getI64Type(), pattern),
                builder.getWord(getStoredBytes(element)), count});
  eraseOrderedOp(builder, op);
  return success();
}

/// A store if there is a `stored` value, and otherwise a load.
LogicalResult TransferLowering::lowerElementAccess(Operation *op, Value memref,
                                                   ValueRange indices,
                                                   Value stored) {
  Type element = cast<MemRefType>(memref.getType()).getElementType();
  int64_t bytes = getStoredBytes(element);
  if (isStackSlot(memref) || isStaged(memref) || !isStrided(memref) ||
      bytes == 0)
    return checkHostOp(op);

  Type converted = builder.getConverter().convertType(element);
  Value device = builder.getAddress(memref, indices);
  Value host = builder.reserveWords(llvm::divideCeil(bytes, sizeof(int64_t)));
  if (stored) {
    remarkOnTransfer(op, "a transfer of one element to the device");
    LLVM::StoreOp::create(builder, createBridge(builder, stored, converted),
                          host, alignof(int64_t));
    builder.call(offsetof(MemPlanHostCalls, write),
                 {device, host, builder.getWord(bytes)});
  } else {
    remarkOnTransfer(op, "a transfer that waits for the device");
    builder.call(offsetof(MemPlanHostCalls, read),
                 {host, device, builder.getWord(bytes)});
    Value loaded =
        LLVM::LoadOp::create(builder, converted, host, alignof(int64_t));
    op->getResult(0).replaceAllUsesWith(createBridge(builder, loaded, element));
    artifact.replayable = false;
  }
  op->erase();
  return success();
}

LogicalResult TransferLowering::checkHostOp(Operation *op) {
  if (onlyForwards(op))
    return success();
  bool touchesStaging = false;
  for (Value operand : op->getOperands()) {
    if (!isa<BaseMemRefType>(operand.getType()) || isStackSlot(operand))
      continue;
    if (!isStaged(operand))
      return emitKind(op->getLoc(), Kind::Unsupported)
             << "'" << op->getName()
             << "' would run on the host, but its operand " << operand.getType()
             << " is in device memory; write it as a linalg op or as a kernel";
    touchesStaging = true;
  }
  if (touchesStaging) {
    // A read of no bytes waits for the kernels that use the buffer.
    Value none = LLVM::ZeroOp::create(builder, builder.getPointerType());
    builder.call(offsetof(MemPlanHostCalls, read),
                 {none, none, builder.getWord(0)});
    artifact.replayable = false;
  }
  return success();
}

LogicalResult TransferLowering::lower(Operation *op) {
  builder.startAt(op);
  auto allocate = [&](auto old, IntegerAttr alignment) {
    old.getMemref().replaceAllUsesWith(
        memref::AllocOp::create(builder, old.getType(), old.getDynamicSizes(),
                                old.getSymbolOperands(), alignment));
    eraseOrderedOp(builder, old);
    return success();
  };
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](memref::CopyOp copy) {
        return lowerCopy(op, copy.getSource(), copy.getTarget());
      })
      .Case([&](gpu::MemcpyOp copy) {
        return lowerCopy(op, copy.getSrc(), copy.getDst());
      })
      .Case([&](gpu::MemsetOp fill) { return lowerMemset(fill); })
      .Case([&](memref::LoadOp load) {
        return lowerElementAccess(op, load.getMemRef(), load.getIndices(), {});
      })
      .Case([&](memref::StoreOp store) {
        return lowerElementAccess(op, store.getMemRef(), store.getIndices(),
                                  store.getValue());
      })
      .Case([&](memref::AllocaOp slot) {
        return isStackSlot(slot) ? success()
                                 : allocate(slot, slot.getAlignmentAttr());
      })
      .Case([&](gpu::AllocOp alloc) { return allocate(alloc, {}); })
      .Case([&](gpu::DeallocOp dealloc) {
        memref::DeallocOp::create(builder, dealloc.getMemref());
        eraseOrderedOp(builder, op);
        return success();
      })
      .Case<gpu::WaitOp, gpu::HostRegisterOp, gpu::HostUnregisterOp>([&](auto) {
        eraseOrderedOp(builder, op);
        return success();
      })
      .Default([&](Operation *) { return checkHostOp(op); });
}

LogicalResult memplan::lowerTransfers(HostBuilder &builder, ModuleOp module,
                                      runtime::Artifact &artifact) {
  for (auto launch : collectHostOps<gpu::LaunchOp>(module))
    return launch.emitOpError("must first go through memplan-outline-launches");
  TransferLowering lowering(builder, artifact);
  for (Operation *op : collectHostOps<Operation *>(module))
    if (!isa<func::FuncOp>(op) && failed(lowering.lower(op)))
      return failure();
  return success();
}
