//===- ReadKernels.cpp - Each kernel's row of the report ------------------===//

#include "Dialect/Pools.h"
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

static void readFigure(StringRef key, Attribute value, KernelFigures &figures) {
  if (auto text = dyn_cast_if_present<StringAttr>(value))
    figures.set(key, text.str());
  else if (auto real = dyn_cast_if_present<FloatAttr>(value))
    figures.set(key, real.getValueAsDouble());
  else if (auto whole = dyn_cast_if_present<IntegerAttr>(value))
    figures.set(key, whole.getValue().trySExtValue().value_or(kMaxBytes));
}

/// Reads what tiling, assembly and simulation have recorded on a kernel.
static void readRecords(Operation *kernel, KernelFigures &figures) {
  if (auto choices = kernel->getAttrOfType<DictionaryAttr>("memplan.kernel"))
    for (NamedAttribute choice : choices)
      readFigure(choice.getName(), choice.getValue(), figures);
  for (StringRef key :
       {"index_bits", "registers", "spill_bytes", "stack_bytes", "occupancy",
        "bank_conflicts", "global_bytes_requested", "global_bytes_moved"})
    readFigure(key, kernel->getAttr(("memplan." + key).str()), figures);
  for (DictionaryAttr record :
       getRecords(kernel->getAttr("memplan.placements")))
    figures.placements.push_back({getText(record, "operand"),
                                  getText(record, "memory"),
                                  getText(record, "reason")});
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
