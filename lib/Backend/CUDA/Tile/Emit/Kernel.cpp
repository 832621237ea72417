//===- Kernel.cpp - One kernel and its launch -----------------------------===//

#include "Backend/CUDA/Tile/Emit/Kernel.h"

#include "Analysis/Memory/Aliases.h"
#include "Analysis/Memory/Alignment.h"
#include "Backend/CUDA/Tile/Emit/Capture.h"
#include "Dialect/Layout.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

std::string tile::nameKernel(StringRef family, ArrayRef<int64_t> extents) {
  std::string name = family.str();
  for (auto [index, extent] : llvm::enumerate(extents)) {
    name += index == 0 ? "_" : "x";
    name += ShapedType::isDynamic(extent) ? "N" : std::to_string(extent);
  }
  return name;
}

Kernel::Kernel(Program &program, Operation *position, Location loc,
               StringRef name, int64_t threads)
    : DeviceBuilder(loc, loc.getContext()), program(program),
      position(position), threads(threads) {
  function = gpu::GPUFuncOp::create(*this, name, getFunctionType({}, {}));
  function->getOperation()->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                                    getUnitAttr());
  function->setKnownBlockSizeAttr(
      getDenseI32ArrayAttr({static_cast<int32_t>(threads), 1, 1}));
  setInsertionPointToEnd(&function->front());
  bodyStart = gpu::ThreadIdOp::create(*this, gpu::Dimension::x);
  thread = wrap(bodyStart->getResult(0));
  block = wrap(gpu::BlockIdOp::create(*this, gpu::Dimension::x));
}

/// A dynamic size of an interval or a plain view of one, from the values that
/// they were made with.
Index Kernel::traceSize(Value view, unsigned dim) {
  unsigned ordinal = cast<MemRefType>(view.getType()).getDynamicDimIndex(dim);
  return TypeSwitch<Operation *, Index>(view.getDefiningOp())
      .Case([&](IntervalOp op) { return wrap(op.getDynamicSizes()[ordinal]); })
      .Case([&](memref::SubViewOp op) { return wrap(op.getSizes()[ordinal]); })
      .Case([&](memref::ExpandShapeOp op) {
        return wrap(getValueOrCreateConstantIndexOp(
            *this, getLoc(), op.getMixedOutputShape()[dim]));
      })
      .Case([&](memref::CollapseShapeOp op) {
        Index size = 1;
        for (int64_t part :
             ReassociationIndices(op.getReassociationIndices()[dim]))
          size = size * getSize(op.getSrc(), part);
        return size;
      })
      .Default([&](Operation *op) {
        Value source = op->getOperand(0);
        return isa<MemRefType>(source.getType())
                   ? getSize(source, dim)
                   : wrap(memref::DimOp::create(*this, view, get(dim)));
      });
}

Index Kernel::getSize(Value buffer, unsigned dim) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.isDynamicDim(dim))
    return type.getDimSize(dim);
  InsertionGuard guard(*this);
  setInsertionPoint(bodyStart);
  // Its values may pass in registers, and then it must take no memory.
  if (getRoot(buffer).getDefiningOp<IntervalOp>())
    return traceSize(buffer, dim);
  return wrap(createOrFold<memref::DimOp>(buffer, get(dim)));
}

Index Kernel::getOffset(Value buffer, ArrayRef<Index> indices) {
  auto strides = cast<MemRefType>(buffer.getType()).getStridesAndOffset().first;
  Index offset;
  for (auto [dim, index] : llvm::enumerate(indices)) {
    Index stride = strides[dim];
    if (ShapedType::isDynamic(strides[dim]))
      stride = wrap(memref::ExtractStridedMetadataOp::create(*this, buffer)
                        .getStrides()[dim]);
    offset = offset + index * stride;
  }
  return offset;
}

static Value reinterpretAsFlat(DeviceBuilder &builder, Value source,
                               OpFoldResult offset, Index span) {
  OpFoldResult size = builder.getIndexAttr(span.getIfConstant().value_or(0));
  if (!span.getIfConstant())
    size = builder.get(span);
  auto type = cast<MemRefType>(source.getType());
  int64_t start = getConstantIntValue(offset).value_or(ShapedType::kDynamic);
  MemRefLayoutAttrInterface layout;
  if (start != 0)
    layout = StridedLayoutAttr::get(builder.getContext(), start, {1});
  auto flat =
      MemRefType::get(span.getIfConstant().value_or(ShapedType::kDynamic),
                      type.getElementType(), layout, type.getMemorySpace());
  return memref::ReinterpretCastOp::create(
      builder, flat, source, offset, size,
      OpFoldResult(builder.getIndexAttr(1)));
}

Value Kernel::createFlatView(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (type.getRank() == 1 && type.isLastDimUnitStride())
    return buffer;
  InsertionGuard guard(*this);
  setInsertionPoint(bodyStart);
  SmallVector<Index> last;
  for (int64_t dim = 0; dim < type.getRank(); ++dim)
    last.push_back(getSize(buffer, dim) - 1);
  int64_t start = type.getStridesAndOffset().second;
  OpFoldResult offset = getIndexAttr(start);
  if (ShapedType::isDynamic(start))
    offset =
        memref::ExtractStridedMetadataOp::create(*this, buffer).getOffset();
  return reinterpretAsFlat(*this, buffer, offset, getOffset(buffer, last) + 1);
}

Value Kernel::flatten(Value buffer, int64_t width) {
  if (width > 1) {
    int64_t bytes = width * getElementSize(buffer.getType());
    int64_t &alignment = alignments[buffer];
    alignment = std::max(alignment, std::min(bytes, kVectorBytes));
  }
  if (!flatViews.contains(buffer))
    flatViews[buffer] = createFlatView(buffer);
  return flatViews[buffer];
}

bool Kernel::readFromConstant(Value buffer, StringRef reason, bool stage) {
  if (flatViews.contains(buffer) ||
      program.getOverride(buffer) == Memory::Global)
    return false;
  ConstantOp storage = program.getConstantCopy(buffer);
  int64_t start = getBase(buffer).offset;
  auto type = cast<MemRefType>(buffer.getType());
  if (!storage && stage && type.hasStaticShape()) {
    storage = program.getStagingArea(type, stagedBuffers++);
    start = 0;
  }
  if (!storage)
    return false;

  auto symbol = FlatSymbolRefAttr::get(storage);
  if (!storage.getValue()) {
    ImplicitLocOpBuilder host(getLoc(), position);
    memref::CopyOp::create(
        host, buffer, AddressOfOp::create(host, storage.getType(), symbol));
  }
  InsertionGuard guard(*this);
  setInsertionPoint(bodyStart);
  flatViews[buffer] = reinterpretAsFlat(
      *this, AddressOfOp::create(*this, storage.getType(), symbol),
      getIndexAttr(start), storage.getType().getNumElements() - start);
  explain(("@" + storage.getSymName()).str(), Memory::Constant, reason);
  return true;
}

Values Kernel::withShared(ArrayRef<SharedArray> arrays, bool pinned,
                          function_ref<Values(ValueRange)> body) {
  // The scope's types are known only once its body is.
  auto draft = ScopeOp::create(*this);
  Block *statements = draft.getBody();
  statements->clear();
  setInsertionPointToEnd(statements);
  PoolOp pool = program.getSharedPool();
  Values locals;
  for (const SharedArray &array : arrays) {
    auto local =
        LocalOp::create(*this,
                        MemRefType::get(array.size, array.element, AffineMap(),
                                        pool.getSpaceAttr()),
                        FlatSymbolRefAttr::get(pool));
    local.setLabel(array.label);
    local.setAlignment(array.alignment);
    local.setPinned(pinned);
    locals.push_back(local);
  }
  Values results = body(locals);
  YieldOp::create(*this, results);

  setInsertionPoint(draft);
  auto scope = ScopeOp::create(*this, ValueRange(results).getTypes());
  scope.getBodyRegion().takeBody(draft.getBodyRegion());
  draft.erase();
  setInsertionPointAfter(scope);
  return scope.getResults();
}

void Kernel::explain(Value buffer, Memory memory, const Twine &reason) {
  decisions.push_back({buffer, "", memory, reason.str()});
}

void Kernel::explain(StringRef what, Memory memory, const Twine &reason) {
  decisions.push_back({nullptr, what.str(), memory, reason.str()});
}

void Kernel::describe(StringRef family, const Twine &tile) {
  kKernelAttr.set(*function, getDictionaryAttr(
                                 {getNamedAttr("family", getStringAttr(family)),
                                  getNamedAttr("tile", getStringAttr(tile))}));
}

void Kernel::allowRetry() { kCanShrinkAttr.set(*function); }

void Kernel::setBlocksPerMultiprocessor(int64_t blocks) {
  function.get()->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                          getI32IntegerAttr(blocks));
}

Value Kernel::computeOnHost(Value value, OpBuilder &host) {
  Operation *op = value.getDefiningOp();
  if (!op || !function.get()->isAncestor(op))
    return value;
  IRMapping mapping;
  for (Value operand : op->getOperands())
    mapping.map(operand, computeOnHost(operand, host));
  host.clone(*op, mapping);
  return mapping.lookup(value);
}

void Kernel::annotateArguments(ArrayRef<Value> operands) {
  for (auto [index, operand] : llvm::enumerate(operands)) {
    if (!isa<MemRefType>(operand.getType()))
      continue;
    function->setArgAttr(
        index, kAccessAttr,
        getStringAttr(findDeclaredAccess(function->getArgument(index))));
    if (operand.getDefiningOp<TensorMapOp>())
      function->setArgAttr(index, kMemoryAttr, getStringAttr("constant"));
    if (int64_t alignment = alignments.lookup(operand)) {
      raiseAlignment(operand, alignment);
      function->setArgAttr(index, LLVM::LLVMDialect::getAlignAttrName(),
                           getI64IntegerAttr(alignment));
    }
  }
}

void Kernel::recordDecisions(ArrayRef<Value> operands) {
  SmallVector<Value> buffers, written;
  for (auto [index, operand] : llvm::enumerate(operands))
    if (auto access = kAccessAttr.get(*function, index)) {
      buffers.push_back(operand);
      if (access != "read")
        written.push_back(operand);
    }
  for (Value buffer : buffers) {
    if (program.getOverride(buffer) == Memory::Constant)
      emitWarning("this kernel cannot read a buffer from constant memory, as ")
          << kMemoryAttr
          << " asks: it is written, tiled, gathered from or too large";
    if (llvm::is_contained(
            llvm::map_range(decisions,
                            [](const Decision &it) { return it.buffer; }),
            buffer))
      continue;
    int64_t bytes = alignments.lookup(buffer);
    std::string width =
        bytes ? llvm::formatv(", {0} bytes a thread", bytes).str() : "";
    if (llvm::is_contained(written, buffer))
      explain(buffer, Memory::Global, "written" + width);
    else if (llvm::any_of(written,
                          [&](Value it) { return mayAlias(it, buffer); }))
      explain(buffer, Memory::Global, "a result may lie over it" + width);
    else
      explain(buffer, Memory::ReadOnly, "nothing here writes it" + width);
  }

  for (Value operand : operands)
    if (isa<TextureType>(operand.getType()))
      explain(operand, Memory::Texture,
              "gathered by row and column, near neighbouring threads' reads");

  SmallVector<Attribute> entries;
  for (Decision &decision : decisions) {
    if (const Value *operand = llvm::find(operands, decision.buffer);
        operand != operands.end())
      decision.what = llvm::formatv("argument {0}", operand - operands.begin());
    if (!decision.what.empty())
      entries.push_back(PlacementAttr::get(getContext(), decision.what,
                                           decision.memory, decision.reason));
  }
  kPlacementsAttr.set(*function, getArrayAttr(entries));
}

void Kernel::launch(Index blocks) {
  ImplicitLocOpBuilder host(getLoc(), position);
  Value grid = computeOnHost(get(blocks), host);
  gpu::ReturnOp::create(*this);

  SmallVector<Value> operands = captureHostValues(*function, position);
  annotateArguments(operands);
  recordDecisions(operands);

  gpu::GPUFuncOp kernel = program.addKernel(std::move(function));

  Value one = arith::ConstantIndexOp::create(host, 1);
  Value width = arith::ConstantIndexOp::create(host, threads);
  gpu::LaunchFuncOp::create(host, kernel, {grid, one, one}, {width, one, one},
                            /*dynamicSharedMemorySize=*/nullptr, operands);
}
