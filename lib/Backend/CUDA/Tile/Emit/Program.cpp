//===- Program.cpp - What the kernels of a module share -------------------===//

#include "Backend/CUDA/Tile/Emit/Program.h"

#include "Analysis/Memory/Aliases.h"
#include "Analysis/Memory/Alignment.h"
#include "Dialect/Layout.h"
#include "Dialect/Pools.h"
#include "memplan/Range/Allocator.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/OperationSupport.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

Program::Program(ModuleOp module, const Chip &chip)
    : module(module), chip(chip), symbols(module), workspace(findPool(module)) {
  Builder builder(module);
  shared = findPool(module, builder.getI64IntegerAttr(kSharedSpace));
  constants = findPool(module, builder.getI64IntegerAttr(kConstantSpace));
  if (!constants)
    return;
  // The module's own constant memory comes first.
  module.walk([&](Operation *op) {
    std::optional<Request> request;
    if (auto constant = dyn_cast<ConstantOp>(op))
      if (constant.getPool() == constants.getSymName())
        request = constant.getRequest();
    if (auto global = dyn_cast<memref::GlobalOp>(op))
      if (isConstantSpace(global.getType().getMemorySpace()))
        request = getRequest(global.getType());
    if (request)
      constantBytes = (request->size + request->alignment + constantBytes)
                          .valueOr(kMaxBytes);
  });
}

RangeResult Program::tryShared(ArrayRef<SharedArray> arrays) const {
  Allocator allocator(getSharedPool().getRules());
  RangeResult result = Range();
  for (const SharedArray &array : arrays)
    if (result)
      result = allocator.allocate(
          {CheckedInt(array.size) * getElementSize(array.element),
           array.alignment});
  return result;
}

int64_t Program::countSpills(StringRef name) const {
  DictionaryAttr counts = kSpilledAttr.get(module);
  int64_t most = 0;
  for (NamedAttribute entry :
       counts ? counts.getValue() : ArrayRef<NamedAttribute>()) {
    StringRef suffix = entry.getName();
    auto count = dyn_cast<IntegerAttr>(entry.getValue());
    if (count && suffix.consume_front(name) &&
        (suffix.empty() || suffix.starts_with("_")))
      most = std::max(most, count.getInt());
  }
  return most;
}

gpu::GPUFuncOp Program::addKernel(OwningOpRef<gpu::GPUFuncOp> kernel) {
  OpBuilder builder(module.getContext());
  if (!kernelModule) {
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    builder.getUnitAttr());
    kernelModule =
        gpu::GPUModuleOp::create(builder, module.getLoc(), "kernels");
    symbols.insert(kernelModule);
  }

  std::string name = kernel->getName().str();
  SmallVector<gpu::GPUFuncOp> &known = variants[name];
  for (gpu::GPUFuncOp other : known) {
    kernel->setName(other.getName());
    if (OperationEquivalence::isEquivalentTo(
            *kernel, other, OperationEquivalence::IgnoreLocations))
      return other;
  }
  kernel->setName(known.empty() ? name
                                : name + "_" + std::to_string(known.size()));
  kernelModule.getBody()->push_back(*kernel);
  return known.emplace_back(kernel.release());
}

static std::optional<Memory> parseOverride(StringAttr name) {
  return name ? symbolizeMemoryLevel(name.getValue()) : std::nullopt;
}

std::optional<Memory> Program::getOverride(Value buffer) {
  Value root = getViewRoot(buffer);
  if (auto global = root.getDefiningOp<memref::GetGlobalOp>())
    return parseOverride(kMemoryAttr.get(symbols.lookup(global.getName())));
  auto argument = dyn_cast<BlockArgument>(root);
  auto function =
      dyn_cast<FunctionOpInterface>(root.getParentBlock()->getParentOp());
  if (argument && function && argument.getOwner()->isEntryBlock())
    return parseOverride(kMemoryAttr.get(function, argument.getArgNumber()));
  return std::nullopt;
}

ConstantOp Program::addConstant(const Twine &name, MemRefType type,
                                ElementsAttr value) {
  std::optional<Request> request = getRequest(type, kVectorBytes);
  if (!constants || !request || !type.getLayout().isIdentity())
    return nullptr;
  RangeResult range =
      checkFirstRange(constants.getRules(), constantBytes, *request);
  if (!range)
    return nullptr;
  constantBytes = range->getEnd();

  OpBuilder builder(module.getContext());
  auto constant = ConstantOp::create(
      builder, constants.getLoc(), builder.getStringAttr(name),
      FlatSymbolRefAttr::get(constants),
      TypeAttr::get(MemRefType::get(type.getShape(), type.getElementType(),
                                    AffineMap(), constants.getSpaceAttr())),
      value, builder.getI64IntegerAttr(kVectorBytes), /*offset=*/IntegerAttr());
  symbols.insert(constant);
  return constant;
}

ConstantOp Program::getConstantCopy(Value buffer) {
  auto use = getBase(buffer).root.getDefiningOp<memref::GetGlobalOp>();
  if (!use)
    return nullptr;
  auto global = symbols.lookup<memref::GlobalOp>(use.getName());
  ElementsAttr value = global.getConstantInitValue();
  ConstantOp &copy = constantCopies[global];
  if (!copy && value) {
    copy =
        addConstant(global.getName() + "_broadcast", global.getType(), value);
    if (copy)
      copy->setLoc(global.getLoc());
  }
  return copy;
}

ConstantOp Program::getStagingArea(MemRefType type, unsigned ordinal) {
  ConstantOp &area = stagingAreas[{type, ordinal}];
  if (!area)
    area = addConstant("staged", type, nullptr);
  return area;
}

Value Program::createScratch(Operation *position, StringRef label, Type element,
                             int64_t size) {
  OpBuilder builder(position);
  auto interval = IntervalOp::create(builder, position->getLoc(),
                                     MemRefType::get(size, element),
                                     FlatSymbolRefAttr::get(workspace));
  interval.setLabel(label);
  return interval;
}

void Program::finish() {
  if (kernelModule) {
    DenseSet<StringAttr> launched;
    module.walk([&](gpu::LaunchFuncOp launch) {
      launched.insert(launch.getKernelName());
    });
    for (auto kernel :
         llvm::make_early_inc_range(kernelModule.getOps<gpu::GPUFuncOp>()))
      if (!launched.contains(kernel.getNameAttr()))
        kernel.erase();
    IRRewriter rewriter(module.getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, kernelModule);
  }
  DenseSet<Operation *> used;
  module.walk([&](memref::GetGlobalOp use) {
    used.insert(symbols.lookup(use.getName()));
  });
  for (auto [global, copy] : constantCopies)
    if (copy && !used.contains(global) &&
        cast<memref::GlobalOp>(global).isPrivate())
      symbols.erase(global);
  constantCopies.clear();
}
