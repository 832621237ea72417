//===- Precompute.cpp - Arithmetic on weights alone -----------------------===//
//
// A batch normalisation takes a root for each channel in every run. Such values
// become weights themselves. What is larger than its inputs, such as a
// dequantised matrix, is left to be computed as it is read.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Memory/Alignment.h"
#include "Analysis/Memory/Views.h"
#include "Dialect/ForeignOps.h"
#include "Transforms/Shrink/Techniques.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace memplan;

/// Folders take a microsecond for each op, and keep each number that they make.
static constexpr int64_t kMostElements = 1 << 16;

namespace {
struct ConstantInput {
  const NestOperand *operand;
  /// Null if its values are elided from the file.
  DenseElementsAttr values;
  Subscript address;
};
} // namespace

static std::optional<ConstantInput> readConstant(BlockSteps &blockSteps,
                                                 const Nest &nest,
                                                 const NestOperand &input) {
  memref::GlobalOp global = blockSteps.getBuffers().getGlobal(
      blockSteps.getBuffers().get(input.value));
  ElementsAttr value = global ? global.getConstantInitValue() : nullptr;
  std::optional<Subscript> address = nest.getAddress(input);
  if (!value || !address || value.getNumElements() > kMostElements)
    return std::nullopt;
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource) {
    auto dense = dyn_cast<DenseElementsAttr>(value);
    return dense ? std::optional(ConstantInput{&input, dense, *address})
                 : std::nullopt;
  }
  if (!resource.getRawHandle().getBlob())
    return ConstantInput{&input, nullptr, *address};
  if (value.getElementType().getIntOrFloatBitWidth() % 8 != 0 ||
      std::ssize(resource.getData()) !=
          value.getNumElements() * getElementSize(value.getElementType()))
    return std::nullopt;
  return ConstantInput{&input,
                       DenseElementsAttr::getFromRawBuffer(
                           value.getShapedType(), resource.getData()),
                       *address};
}

static int64_t evaluateAt(const Subscript &subscript, ArrayRef<int64_t> loops) {
  return subscript.constant + linearize(loops, subscript.factors);
}

static ElementsAttr computeValues(const Nest &nest,
                                  ArrayRef<ConstantInput> inputs,
                                  RankedTensorType type) {
  if (llvm::any_of(inputs, [](const ConstantInput &it) { return !it.values; }))
    return DenseResourceElementsAttr::get(
        type,
        DenseResourceElementsHandle::getManagerInterface(type.getContext())
            .insert("__elided__"));
  SmallVector<Attribute> results(type.getNumElements());
  Subscript address = *nest.getAddress(nest.outputs.front());
  SmallVector<int64_t> strides = computeStrides(nest.ranges);
  for (int64_t iteration = 0; iteration < type.getNumElements(); ++iteration) {
    SmallVector<int64_t> loops = delinearize(iteration, strides);
    DenseMap<Value, Attribute> known;
    for (const ConstantInput &input : inputs)
      known[input.operand->argument] =
          input.values.getValues<Attribute>()[evaluateAt(input.address, loops)];
    for (auto index : nest.payload.body->getOps<linalg::IndexOp>())
      known[index] = IntegerAttr::get(
          index.getType(),
          evaluateAt(nest.payload.indices[index.getDim()], loops));
    auto result = dyn_cast_if_present<TypedAttr>(
        shrink::foldBody(*nest.payload.body, known));
    if (!isa_and_present<IntegerAttr, FloatAttr>(result))
      return nullptr;
    results[evaluateAt(address, loops)] = result;
  }
  return DenseElementsAttr::get(type, results);
}

static bool precompute(BlockSteps &blockSteps, int position) {
  Buffer *value = blockSteps.getProducedValue(position);
  if (!value)
    return false;
  const Nest &nest = *blockSteps[position].nest;
  auto type = cast<MemRefType>(value->root.getType());
  if (!nest.payload.body || nest.getForwardedInput() ||
      hasForeignAttributes(nest.op) || !type.hasStaticShape() ||
      type.getNumElements() > kMostElements || type.getMemorySpace() ||
      !type.getElementType().isSignlessIntOrFloat())
    return false;
  SmallVector<ConstantInput, 0> inputs;
  int64_t inputBytes = 0;
  for (const NestOperand &input : nest.inputs) {
    std::optional<ConstantInput> constant =
        input.getType() ? readConstant(blockSteps, nest, input) : std::nullopt;
    if (!constant)
      return false;
    inputs.push_back(*constant);
    inputBytes +=
        input.getType().getNumElements() * getElementSize(input.getType());
  }
  ElementsAttr values;
  if (value->bytes <= inputBytes)
    values = computeValues(
        nest, inputs,
        RankedTensorType::get(type.getShape(), type.getElementType()));
  if (!values)
    return false;

  ImplicitLocOpBuilder builder(nest.op->getLoc(), nest.op->getContext());
  auto global = memref::GlobalOp::create(
      builder, "precomputed", builder.getStringAttr("private"), type, values,
      /*constant=*/true, /*alignment=*/nullptr);
  Operation *module = SymbolTable::getNearestSymbolTable(nest.op);
  blockSteps.getBuffers().getSymbols().getSymbolTable(module).insert(
      global, module->getRegion(0).front().begin());
  builder.setInsertionPoint(value->root.getDefiningOp());
  SmallVector<int> readers(std::next(value->uses.begin()), value->uses.end());
  if (failed(redirectAccesses(
          blockSteps.getUsers(*value, position + 1), value->root,
          memref::GetGlobalOp::create(builder, type, global.getName()))))
    return false;
  for (int reader : readers)
    blockSteps.refresh(reader);
  blockSteps.replace(position, nullptr);
  return true;
}

bool shrink::precomputeConstants(BlockSteps &blockSteps, const Tradeoff &) {
  bool changed = false;
  for (int position = 0; position < blockSteps.size(); ++position)
    changed |= precompute(blockSteps, position);
  return changed;
}
