//===- ReadKernels.cpp - Each kernel's row of the report ------------------===//

#include "Dialect/Pools.h"
#include "Dialect/Records.h"
#include "Report/Occupancy.h"
#include "Report/Readers.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace memplan;

void KernelFigures::set(StringRef key, Value value) {
  auto found = llvm::find_if(others, [&](auto &it) { return it.first == key; });
  if (found == others.end())
    others.emplace_back(key, std::move(value));
  else
    found->second = std::move(value);
}

/// Gives `64x4`, with `?` for a size that is not a constant.
static std::string formatExtent(gpu::KernelDim3 extent) {
  std::string text;
  for (Value size : {extent.x, extent.y, extent.z}) {
    std::optional<int64_t> constant = getConstantIntValue(size);
    text += "x" + (constant ? std::to_string(*constant) : "?");
  }
  StringRef trimmed = StringRef(text).drop_front();
  while (trimmed.consume_back("x1"))
    ;
  return trimmed.str();
}

static int64_t countConstantBytes(gpu::GPUFuncOp kernel,
                                  SymbolTableCollection &tables) {
  DenseSet<Operation *> counted;
  int64_t bytes = 0;
  kernel.walk([&](AddressOfOp use) {
    auto storage = dyn_cast_if_present<PlaceableOpInterface>(
        lookupOutward(use, use.getStorageAttr(), &tables));
    if (storage && isConstantSpace(use.getType().getMemorySpace()) &&
        counted.insert(storage).second)
      bytes = addBytes(bytes, storage.getRequest().size.valueOr(kMaxBytes));
  });
  return bytes;
}

/// Reads what tiling, assembly and simulation have recorded on a kernel.
static void readRecords(Operation *kernel, KernelFigures &figures) {
  if (DictionaryAttr choices = kKernelAttr.get(kernel))
    for (NamedAttribute choice : choices)
      figures.set(choice.getName(), cast<StringAttr>(choice.getValue()).str());
  if (IntegerAttr bits = kIndexBitsAttr.get(kernel))
    figures.set("index_bits", bits.getValue().getSExtValue());
  if (UsageAttr usage = kUsageAttr.get(kernel)) {
    figures.set("registers", usage.getRegisters());
    figures.set("spill_bytes", usage.getSpillBytes());
    figures.set("stack_bytes", usage.getStackBytes());
  }
  if (TrafficAttr traffic = kTrafficAttr.get(kernel)) {
    figures.set("bank_conflicts", traffic.getBankConflicts());
    figures.set("global_bytes_requested", traffic.getGlobalBytesRequested());
    figures.set("global_bytes_moved", traffic.getGlobalBytesMoved());
  }
  if (ArrayAttr placements = kPlacementsAttr.get(kernel))
    for (PlacementAttr record :
         llvm::map_range(placements, readPlacementRecord))
      figures.placements.push_back(
          {record.getOperand().str(),
           stringifyMemoryLevel(record.getMemory()).str(),
           record.getReason().str()});
}

std::vector<KernelFigures> memplan::readKernels(ModuleOp module) {
  SymbolTableCollection tables;
  llvm::MapVector<Operation *, KernelFigures> kernels;
  module.walk([&](gpu::GPUFuncOp kernel) {
    if (kernel.isKernel())
      kernels[kernel] = {.name = kernel.getName().str(),
                         .constantBytes = countConstantBytes(kernel, tables)};
  });

  module.walk([&](SummaryOp summary) {
    auto pool = dyn_cast_if_present<PoolOp>(
        lookupOutward(summary, summary.getPoolAttr(), &tables));
    if (!pool || !isSharedSpace(pool.getSpaceAttr()) || !summary.getFunction())
      return;
    auto *found = kernels.find(
        lookupOutward(summary, summary.getFunctionAttr(), &tables));
    if (found == kernels.end())
      return;
    found->second.sharedBytes =
        addBytes(summary.getPeak(), summary.getAppended().value_or(0));
    found->second.sharedLiveBytes = summary.getLiveBound().value_or(0);
  });

  module.walk([&](gpu::LaunchFuncOp launch) {
    auto *found = kernels.find(
        tables.lookupNearestSymbolFrom(launch, launch.getKernel()));
    if (found == kernels.end())
      return;
    found->second.set("grid", formatExtent(launch.getGridSizeOperandValues()));
    found->second.set("block",
                      formatExtent(launch.getBlockSizeOperandValues()));
  });

  std::vector<KernelFigures> rows;
  for (auto &[kernel, figures] : kernels) {
    readRecords(kernel, figures);
    rows.push_back(std::move(figures));
  }
  return rows;
}
