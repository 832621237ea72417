//===- Signature.cpp - What callers of a model must know ------------------===//

#include "Analysis/ArgumentAccess.h"
#include "Backend/Host/HostLowering.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Layout.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace memplan;

/// Whether a dense, row-major buffer can be passed as this type.
static bool admitsDenseBuffer(MemRefType type) {
  if (!type.isStrided())
    return false;
  auto [strides, offset] = type.getStridesAndOffset();
  CheckedInt dense = 1;
  for (auto [size, stride] :
       llvm::reverse(llvm::zip(type.getShape(), strides))) {
    if (ShapedType::isStatic(stride) && size != 1 && dense.get() != stride)
      return type.getLayout().isIdentity();
    dense *= ShapedType::isStatic(size) ? size : CheckedInt::overflow();
  }
  return offset == 0 || ShapedType::isDynamic(offset);
}

/// The alignment that the ops on `buffer` and on its views take for granted.
static int64_t getAssumedAlignment(Value buffer,
                                   SymbolTableCollection &symbols) {
  int64_t alignment = 1;
  for (OpOperand &use : buffer.getUses()) {
    Operation *op = use.getOwner();
    auto stated = op->getAttrOfType<IntegerAttr>("alignment");
    if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
      if (auto kernel = symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(
              op, launch.getKernel()))
        stated = kernel.getArgAttrOfType<IntegerAttr>(
            use.getOperandNumber() -
                launch.getKernelOperands().getBeginOperandIndex(),
            LLVM::LLVMDialect::getAlignAttrName());
    if (stated)
      alignment = std::max(alignment, stated.getInt());
    if (isa<TextureOp>(op))
      alignment = std::max(alignment, TextureOp::kBufferAlignment);
    if (isa<ViewLikeOpInterface>(op))
      alignment =
          std::max(alignment, getAssumedAlignment(op->getResult(0), symbols));
  }
  return alignment;
}

FailureOr<runtime::Value> memplan::describeValue(Location loc, Type type,
                                                 const std::string &name) {
  auto buffer = dyn_cast<MemRefType>(type);
  Type element = buffer ? buffer.getElementType() : type;
  std::optional<Request> request = getElementRequest(element);
  if (!request || isa<VectorType>(element) || (buffer && !buffer.isStrided()))
    return emitKind(loc, Kind::Unsupported)
           << "'" << name << "' of the entry has type " << type
           << "; a model takes and returns numbers, and ranked tensors or "
              "strided memrefs of numbers";
  runtime::Value value{.name = name,
                       .elementType = debugString(element),
                       .elementBytes = getStoredBytes(element),
                       .alignment = request->alignment,
                       .scalar = !buffer};
  for (int64_t size : buffer ? buffer.getShape() : ArrayRef<int64_t>())
    value.shape.push_back(
        {ShapedType::isStatic(size) ? size : runtime::kDynamic});
  return value;
}

/// `plain` is its name, unless the attributes have one.
static FailureOr<runtime::Value> describeAnnotated(Location loc, Type type,
                                                   DictionaryAttr attributes,
                                                   const Twine &plain) {
  auto name = attributes ? attributes.getAs<StringAttr>(kNameAttr) : nullptr;
  FailureOr<runtime::Value> value =
      describeValue(loc, type, name ? name.str() : plain.str());
  if (succeeded(value) && kUnsignedAttr.isSet(attributes) &&
      getElementTypeOrSelf(type).isSignlessInteger())
    value->elementType.insert(0, "u");
  return value;
}

static FailureOr<runtime::Value>
describeArgument(func::FuncOp entry, BlockArgument argument,
                 ArgumentAccessAnalysis &accesses) {
  unsigned index = argument.getArgNumber();
  FailureOr<runtime::Value> value =
      describeAnnotated(argument.getLoc(), argument.getType(),
                        entry.getArgAttrDict(index), "arg" + Twine(index));
  if (failed(value) || value->scalar)
    return value;
  if (!admitsDenseBuffer(cast<MemRefType>(argument.getType())))
    return emitKind(argument.getLoc(), Kind::Unsupported)
           << "'" << value->name << "' of the entry has type "
           << argument.getType()
           << ", but the runtime passes dense, row-major buffers";

  if (auto bounds = kBoundsAttr.get(entry, index))
    for (auto [dimension, bound] : llvm::zip(value->shape, bounds.asArrayRef()))
      if (dimension.size == runtime::kDynamic)
        dimension.bound = bound;
  value->donated = kDonatedAttr.isSet(entry, index);
  value->written = !value->donated && accesses.get(entry, index).writes;
  return value;
}

/// The donated argument that every return gives as result `index`, or -1.
static int64_t findAliasedArgument(func::FuncOp entry, unsigned index) {
  auto returns = llvm::to_vector(entry.getOps<func::ReturnOp>());
  if (returns.size() != 1)
    return -1;
  Value result = returns.front().getOperand(index);
  auto type = dyn_cast<MemRefType>(result.getType());
  if (!type)
    return -1;
  Value source = memref::skipFullyAliasingOperations(cast<MemrefValue>(result));
  auto argument = dyn_cast<BlockArgument>(source);
  // A dynamic shape may differ even where the two types are one.
  bool isSame =
      source == result || (source.getType() == type && type.hasStaticShape());
  if (!argument || argument.getOwner() != &entry.front() || !isSame ||
      !kDonatedAttr.isSet(entry, argument.getArgNumber()))
    return -1;
  return argument.getArgNumber();
}

static LogicalResult describeEntry(func::FuncOp entry, int64_t alignment,
                                   runtime::Signature &signature) {
  ArgumentAccessAnalysis accesses(entry->getParentOp());
  SymbolTableCollection symbols;
  auto align = [&](runtime::Value &value, Value buffer) {
    if (!value.scalar)
      value.alignment = std::max(
          {value.alignment, alignment, getAssumedAlignment(buffer, symbols)});
  };

  signature.name = entry.getName();
  for (BlockArgument argument : entry.getArguments()) {
    FailureOr<runtime::Value> value =
        describeArgument(entry, argument, accesses);
    if (failed(value))
      return failure();
    align(signature.arguments.emplace_back(*value), argument);
  }
  for (auto [index, type] : llvm::enumerate(entry.getResultTypes())) {
    FailureOr<runtime::Value> value =
        describeAnnotated(entry.getLoc(), type, entry.getResultAttrDict(index),
                          "result" + Twine(index));
    if (failed(value))
      return failure();
    value->aliasedArgument = findAliasedArgument(entry, index);
    for (auto op : entry.getOps<func::ReturnOp>())
      align(*value, getViewedBuffer(op.getOperand(index)));
    signature.results.push_back(*value);
  }
  return success();
}

LogicalResult memplan::describeEntries(ArrayRef<func::FuncOp> entries,
                                       int64_t alignment,
                                       runtime::Artifact &artifact) {
  return success(llvm::all_of(entries, [&](func::FuncOp entry) {
    return succeeded(
        describeEntry(entry, alignment, artifact.entries.emplace_back()));
  }));
}
