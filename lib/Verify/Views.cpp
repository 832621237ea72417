//===- Views.cpp - Where a view lies in its buffer ------------------------===//

#include "Verify/Views.h"

#include "Dialect/Layout.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace memplan;

std::optional<int64_t> memplan::getElementBytes(Type memref) {
  std::optional<Request> element =
      getElementRequest(cast<BaseMemRefType>(memref).getElementType());
  return element ? element->size.get() : std::nullopt;
}

/// The layout's offset, in bytes.
static std::optional<int64_t> getStaticOffset(Type type) {
  auto ranked = dyn_cast<MemRefType>(type);
  if (ranked && ranked.getLayout().isIdentity())
    return 0;
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!ranked || failed(ranked.getStridesAndOffset(strides, offset)) ||
      ShapedType::isDynamic(offset) || !getElementBytes(type))
    return std::nullopt;
  return (CheckedInt(offset) * *getElementBytes(type)).get();
}

static std::optional<int64_t> addIfKnown(std::optional<int64_t> lhs,
                                         std::optional<int64_t> rhs) {
  return lhs && rhs ? (CheckedInt(*lhs) + *rhs).get() : std::nullopt;
}

std::optional<CheckedInt> memplan::getReachInBytes(MemRefType type) {
  std::optional<Request> request = getRequest(type);
  std::optional<int64_t> offset = getStaticOffset(type);
  if (!request || !offset)
    return std::nullopt;
  return request->size.get() == 0 ? 0 : request->size + -*offset;
}

/// The value that `view` is one step away from, or null.
static Value getViewed(Value view) {
  Operation *op = view.getDefiningOp();
  bool isView =
      isa_and_present<memref::AssumeAlignmentOp, memref::CastOp,
                      memref::CollapseShapeOp, memref::ExpandShapeOp,
                      memref::ExtractStridedMetadataOp,
                      memref::ReinterpretCastOp, memref::ReshapeOp,
                      memref::SubViewOp, memref::TransposeOp, memref::ViewOp>(
          op);
  return isView ? op->getOperand(0) : nullptr;
}

/// How far a subview moves the first element, where its operands say more
/// than its type.
static std::optional<int64_t> getShift(memref::SubViewOp op) {
  SmallVector<int64_t> strides = op.getSourceType().getStridesAndOffset().first;
  std::optional<int64_t> element = getElementBytes(op.getType());
  CheckedInt shift = 0;
  for (auto [offset, stride] : llvm::zip_equal(op.getMixedOffsets(), strides)) {
    std::optional<int64_t> count = getConstantIntValue(offset);
    if (!element || !count || (*count && ShapedType::isDynamic(stride)))
      return std::nullopt;
    shift += CheckedInt(*count) * stride * *element;
  }
  return shift.get();
}

static Views::Position stepInto(Value view, Views::Position position) {
  Operation *op = view.getDefiningOp();
  if (auto bytes = dyn_cast<memref::ViewOp>(op))
    position.base =
        addIfKnown(position.first, getConstantIntValue(bytes.getByteShift()));
  if (std::optional<int64_t> offset = getStaticOffset(view.getType()))
    position.first = addIfKnown(position.base, offset);
  else if (auto subview = dyn_cast<memref::SubViewOp>(op))
    position.first = addIfKnown(position.first, getShift(subview));
  else if (isa<memref::ReinterpretCastOp>(op))
    position.first = std::nullopt;
  return position;
}

Views::Position Views::get(Value view) {
  SmallVector<Value> chain;
  for (; !positions.contains(view) && getViewed(view); view = getViewed(view))
    chain.push_back(view);
  auto known = positions.find(view);
  Position position = known != positions.end()
                          ? known->second
                          : Position{view, 0, getStaticOffset(view.getType())};
  for (Value next : llvm::reverse(chain))
    positions[next] = position = stepInto(next, position);
  return position;
}
