//===- Kernels.cpp - Launches fit the chip, and indices their width -------===//

#include "Verify/Checks.h"

#include "Dialect/Layout.h"
#include "Dialect/Pools.h"
#include "Dialect/Records.h"
#include "Verify/IndexWidth.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace memplan;

static LogicalResult checkExtents(Location loc, StringRef what,
                                  gpu::KernelDim3 sizes, const Chip &chip,
                                  ArrayRef<int64_t> limits) {
  Verdict verdict;
  std::array<Value, 3> extents = {sizes.x, sizes.y, sizes.z};
  for (auto [axis, size, limit] :
       llvm::zip_equal(StringRef("xyz"), extents, limits))
    if (int64_t value = getConstantIntValue(size).value_or(1);
        value < 0 || value > limit)
      verdict &= emitRefusal(loc, Kind::LaunchLimit)
                 << "the " << what << " has a size of " << value << " in "
                 << axis << "; the limit on " << chip.name << " is " << limit;
  return verdict;
}

static LogicalResult checkThreads(Location loc, gpu::KernelDim3 block,
                                  const Chip &chip) {
  if (failed(checkExtents(loc, "block", block, chip, chip.maxBlock)))
    return failure();
  int64_t threads = 1;
  for (Value size : {block.x, block.y, block.z})
    threads *= getConstantIntValue(size).value_or(1);
  if (threads <= chip.threadsPerBlock)
    return success();
  return emitRefusal(loc, Kind::LaunchLimit)
         << "the block has " << threads << " threads; the limit on "
         << chip.name << " is " << chip.threadsPerBlock;
}

/// The shared memory of a kernel's planned ranges and of its attributions.
static CheckedInt countSharedBytes(Operation *kernel,
                                   ArrayRef<BlockArgument> attributions,
                                   ModuleFacts &facts) {
  DenseMap<Operation *, int64_t> ends;
  kernel->walk([&](Operation *op) {
    PlaceableOpInterface placed = isa<AddressOfOp>(op)
                                      ? getPlaced(op->getResult(0), facts)
                                      : dyn_cast<PlaceableOpInterface>(op);
    std::optional<Extent> extent = placed ? getExtent(placed) : std::nullopt;
    PoolOp pool = extent ? getPool(placed, &facts.tables) : nullptr;
    // A range beyond its pool's capacity is reported as that.
    if (pool && isSharedSpace(pool.getSpaceAttr()) &&
        extent->end <= pool.getCapacity().value_or(kMaxBytes))
      ends[pool] = std::max(ends[pool], extent->end);
  });
  CheckedInt bytes = 0;
  for (int64_t end : llvm::make_second_range(ends))
    bytes += end;
  for (BlockArgument buffer : attributions)
    if (auto request = getRequest(cast<MemRefType>(buffer.getType())))
      bytes += request->size;
  return bytes;
}

template <typename Launch>
static LogicalResult checkLaunch(Launch launch, CheckedInt sharedBytes) {
  const Chip *chip = getChip(launch);
  if (!chip)
    return success();
  Location loc = launch.getLoc();
  Verdict verdict;
  verdict &= checkExtents(loc, "grid", launch.getGridSizeOperandValues(), *chip,
                          chip->maxGrid);
  verdict &= checkThreads(loc, launch.getBlockSizeOperandValues(), *chip);
  if (Value dynamic = launch.getDynamicSharedMemorySize())
    sharedBytes += getConstantIntValue(dynamic).value_or(0);
  if (int64_t bytes = sharedBytes.valueOr(kMaxBytes);
      bytes > chip->sharedPerBlock)
    verdict &= emitRefusal(loc, Kind::LaunchLimit)
               << "the block has " << bytes
               << " bytes of shared memory; the limit on " << chip->name
               << " is " << chip->sharedPerBlock;
  return verdict;
}

static LogicalResult checkIndexBits(gpu::GPUFuncOp kernel, IndexWidth &widths) {
  IntegerAttr bits = kIndexBitsAttr.get(kernel);
  if (!bits || bits.getValue() == 64)
    return success();
  std::optional<WideIndex> wide = widths.findWideIndex(kernel);
  if (!wide)
    return success();
  InFlightDiagnostic error = emitKind(wide->loc, Kind::AddressUnrepresentable);
  error << wide->reason << ", and the kernel has 32-bit indices";
  error.attachNote(kernel.getLoc())
      << "the limit of 2147483647 comes from this kernel's '" << kIndexBitsAttr
      << "'; set it to 64, or let memplan-choose-index-width choose";
  return error;
}

LogicalResult memplan::checkKernels(ModuleOp module, ModuleFacts &facts) {
  Verdict verdict;
  IndexWidth widths(module);
  DenseMap<Operation *, CheckedInt> sharedBytes;
  module.walk([&](gpu::GPUFuncOp kernel) {
    verdict &= checkIndexBits(kernel, widths);
    sharedBytes[kernel] =
        countSharedBytes(kernel, kernel.getWorkgroupAttributions(), facts);
  });
  module.walk([&](Operation *op) {
    if (auto call = dyn_cast<gpu::LaunchFuncOp>(op))
      verdict &= checkLaunch(call, sharedBytes.lookup(facts.getCallee(op)));
    else if (auto launch = dyn_cast<gpu::LaunchOp>(op))
      verdict &= checkLaunch(
          launch,
          countSharedBytes(op, launch.getWorkgroupAttributions(), facts));
  });
  return verdict;
}
