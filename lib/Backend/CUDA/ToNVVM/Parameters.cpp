//===- Parameters.cpp - What a kernel may assume --------------------------===//
//
// LLVM reads through the non-coherent cache, with ld.global.nc, from a pointer
// that is both `noalias` and `readonly`. Neither holds for an arena, whose
// bytes are reused, so each buffer is a parameter of its own, and is marked
// only where its placed range proves the claim at every launch.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/ToNVVM/Kernels.h"
#include "Dialect/Pools.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace memplan;

/// The buffer that `value` views or describes.
static Value getRoot(Value value) {
  value = getViewedBuffer(value);
  Operation *op = value.getDefiningOp();
  return isa_and_present<TensorMapOp, TextureOp>(op)
             ? getRoot(op->getOperand(0))
             : value;
}

/// Whether `root` is storage that no other kind of root can be.
static bool isDistinct(Value root, ArrayRef<func::FuncOp> entries) {
  if (auto argument = dyn_cast<BlockArgument>(root))
    return llvm::any_of(entries, [&](func::FuncOp entry) {
      return argument.getOwner() == &entry.front();
    });
  return isa<IntervalOp, AddressOfOp, memref::AllocOp, memref::GetGlobalOp,
             gpu::AllocOp>(root.getDefiningOp());
}

/// The global or the appended storage that `root` is, if any.
static Attribute getSymbol(Value root) {
  if (auto global = root.getDefiningOp<memref::GetGlobalOp>())
    return global.getNameAttr();
  auto storage = root.getDefiningOp<AddressOfOp>();
  return storage ? storage.getStorageAttr() : Attribute();
}

static bool endsBefore(IntervalOp first, IntervalOp second) {
  CheckedInt end = first.getRequest().size + *first.getOffset();
  return end.valueOr(kMaxBytes) <= *second.getOffset();
}

/// Whether no byte that one can reach is one that the other can. The runtime
/// keeps the arguments of `entries` apart wherever one of them is written.
static bool areDisjoint(Value lhs, Value rhs, ArrayRef<func::FuncOp> entries) {
  lhs = getRoot(lhs);
  rhs = getRoot(rhs);
  if (lhs == rhs || !isDistinct(lhs, entries) || !isDistinct(rhs, entries))
    return false;
  auto first = lhs.getDefiningOp<IntervalOp>();
  auto second = rhs.getDefiningOp<IntervalOp>();
  if (first && second && first.getPool() == second.getPool())
    return endsBefore(first, second) || endsBefore(second, first);
  return !getSymbol(lhs) || getSymbol(lhs) != getSymbol(rhs);
}

static bool isNoAlias(const Kernel &kernel, unsigned index,
                      ArrayRef<func::FuncOp> entries) {
  for (gpu::LaunchFuncOp launch : kernel.launches)
    for (auto [other, operand] : llvm::enumerate(launch.getKernelOperands()))
      if (other != index && isa<MemRefType, TextureType>(operand.getType()) &&
          (kernel.accesses[index].writes || kernel.accesses[other].writes) &&
          !areDisjoint(launch.getKernelOperand(index), operand, entries))
        return false;
  return !kernel.launches.empty();
}

static void markPointers(Kernel &kernel, ArrayRef<func::FuncOp> entries) {
  auto unit = UnitAttr::get(kernel.function.getContext());
  for (auto [index, type] :
       llvm::enumerate(kernel.function.getArgumentTypes())) {
    if (!isa<MemRefType>(type))
      continue;
    if (!kernel.accesses[index].writes)
      kernel.function.setArgAttr(
          index, LLVM::LLVMDialect::getReadonlyAttrName(), unit);
    if (isNoAlias(kernel, index, entries))
      kernel.function.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(),
                                 unit);
  }
}

static Value addArgument(HostBuilder &builder, Kernel &kernel, Type type,
                         function_ref<Value()> createOperand) {
  gpu::GPUFuncOp function = kernel.function;
  unsigned index = function.getNumArguments();
  (void)function.insertArgument(index, type, {}, function.getLoc());
  for (gpu::LaunchFuncOp launch : kernel.launches) {
    builder.startAt(launch);
    launch.getKernelOperandsMutable().append(createOperand());
  }
  return function.getArgument(index);
}

static void passGlobalStorage(HostBuilder &builder, Kernel &kernel,
                              SymbolTableCollection &symbols) {
  DenseMap<Attribute, Value> passed;
  kernel.function.walk([&](AddressOfOp op) {
    auto storage = cast<PlaceableOpInterface>(
        lookupOutward(op, op.getStorageAttr(), &symbols));
    if (getPool(storage, &symbols).isLocal())
      return;
    Value &argument = passed[op.getStorageAttr()];
    if (!argument)
      argument = addArgument(builder, kernel, op.getType(),
                             [&] { return builder.clone(*op)->getResult(0); });
    op.replaceAllUsesWith(argument);
    op.erase();
  });
}

void memplan::passAssertionFlag(HostBuilder &builder, Kernel &kernel) {
  kernel.function.walk([&](cf::AssertOp) { kernel.hasAssertionFlag = true; });
  if (!kernel.hasAssertionFlag)
    return;
  auto type = MemRefType::get({}, builder.getI32Type());
  addArgument(builder, kernel, type, [&] {
    return builder.viewAs(
        type, builder.loadFromFrame(offsetof(MemPlanHostFrame, assertionFlag)));
  });
  kernel.accesses.push_back({.writes = true});
}

/// Without launch bounds, ptxas must leave registers for 1024 threads.
static void inferBlockSize(Kernel &kernel) {
  if (kernel.function.getKnownBlockSize())
    return;
  SmallVector<int32_t> common;
  for (gpu::LaunchFuncOp launch : kernel.launches) {
    auto [x, y, z] = launch.getBlockSizeOperandValues();
    SmallVector<int32_t> sizes;
    for (Value size : {x, y, z}) {
      int64_t known = getConstantIntValue(size).value_or(0);
      if (known <= 0 || !llvm::isInt<32>(known))
        return;
      sizes.push_back(known);
    }
    if (!common.empty() && common != sizes)
      return;
    common = sizes;
  }
  if (!common.empty())
    kernel.function.setKnownBlockSize(common);
}

void memplan::prepareParameters(HostBuilder &builder, ModuleOp module,
                                MutableArrayRef<Kernel> kernels,
                                ArrayRef<func::FuncOp> entries) {
  SymbolTableCollection symbols;
  for (Kernel &kernel : kernels)
    passGlobalStorage(builder, kernel, symbols);

  // An entry that is also called from inside may be given anything.
  auto outermost = llvm::filter_to_vector(entries, std::not_fn(mayBeCalled));
  ArgumentAccessAnalysis analysis(module);
  for (Kernel &kernel : kernels) {
    for (auto [index, type] :
         llvm::enumerate(kernel.function.getArgumentTypes()))
      kernel.accesses.push_back(isa<MemRefType>(type)
                                    ? analysis.get(kernel.function, index)
                                    : ArgumentAccess{.reads = true});
    markPointers(kernel, outermost);
    inferBlockSize(kernel);
  }
}

SmallVector<int64_t> memplan::getPassedSizes(MemRefType type) {
  return llvm::filter_to_vector(llvm::seq(type.getRank()), [&](int64_t dim) {
    return type.isDynamicDim(dim);
  });
}

SmallVector<int64_t> memplan::getPassedStrides(MemRefType type) {
  if (type.getLayout().isIdentity())
    return {};
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  return llvm::filter_to_vector(llvm::seq(type.getRank()), [&](int64_t dim) {
    return ShapedType::isDynamic(strides[dim]);
  });
}

void memplan::flattenParameters(gpu::GPUFuncOp kernel,
                                const LLVMTypeConverter &converter) {
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  for (unsigned index : llvm::reverse(llvm::seq(kernel.getNumArguments()))) {
    BlockArgument old = kernel.getArgument(index);
    unsigned next = index + 1;
    auto addParameter = [&](Type type, DictionaryAttr attributes = {}) {
      (void)kernel.insertArgument(next, type, attributes, old.getLoc());
      return kernel.getArgument(next++);
    };
    // Host code passes every index in 64 bits.
    auto addIndex = [&](int64_t = 0) {
      return builder.createOrFold<LLVM::TruncOp>(
          converter.getIndexType(), addParameter(builder.getI64Type()));
    };

    if (old.getType().isIndex()) {
      old.replaceAllUsesWith(createBridge(builder, addIndex(), old.getType()));
    } else if (auto type = dyn_cast<MemRefType>(old.getType())) {
      Value pointer =
          addParameter(builder.getType<LLVM::LLVMPointerType>(
                           converter.getMemRefAddressSpace(type).value_or(0)),
                       kernel.getArgAttrDict(index));
      auto sizes = llvm::map_to_vector(getPassedSizes(type), addIndex);
      auto strides = llvm::map_to_vector(getPassedStrides(type), addIndex);
      old.replaceAllUsesWith(
          createMemRefAt(builder, converter, type, pointer, sizes, strides));
    } else {
      continue;
    }
    (void)kernel.eraseArgument(index);
  }
}
