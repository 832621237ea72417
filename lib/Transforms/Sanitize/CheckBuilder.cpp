//===- CheckBuilder.cpp - Builds the code of checks -----------------------===//

#include "Transforms/Sanitize/CheckBuilder.h"

#include "Analysis/ElementAccess.h"
#include "Dialect/Layout.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;

void CheckBuilder::startBefore(Operation *op) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
}

void CheckBuilder::startAfter(Operation *op) {
  setInsertionPointAfter(op);
  setLoc(op->getLoc());
}

Value CheckBuilder::index(int64_t value) {
  return arith::ConstantIndexOp::create(*this, value);
}

Value CheckBuilder::add(Value lhs, Value rhs) {
  return createOrFold<arith::AddIOp>(lhs, rhs);
}

Value CheckBuilder::subtract(Value lhs, Value rhs) {
  return createOrFold<arith::SubIOp>(lhs, rhs);
}

Value CheckBuilder::multiply(Value lhs, Value rhs) {
  return createOrFold<arith::MulIOp>(lhs, rhs);
}

Value CheckBuilder::both(Value lhs, Value rhs) {
  return createOrFold<arith::AndIOp>(lhs, rhs);
}

Value CheckBuilder::either(Value lhs, Value rhs) {
  return createOrFold<arith::OrIOp>(lhs, rhs);
}

Value CheckBuilder::equal(Value lhs, Value rhs) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, lhs, rhs);
}

Value CheckBuilder::differ(Value lhs, Value rhs) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ne, lhs, rhs);
}

Value CheckBuilder::less(Value lhs, Value rhs) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, lhs, rhs);
}

Value CheckBuilder::atMost(Value lhs, Value rhs) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sle, lhs, rhs);
}

void CheckBuilder::buildIf(Value condition, function_ref<void()> body) {
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard restore(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
}

void CheckBuilder::buildLoop(Value begin, Value end,
                             function_ref<void(Value)> body) {
  auto loop = scf::ForOp::create(*this, begin, end, index(1));
  InsertionGuard restore(*this);
  setInsertionPointToStart(loop.getBody());
  body(loop.getInductionVar());
}

void CheckBuilder::require(Value condition, const Twine &message) {
  // The message has its locations, since stock MLIR prints nothing else.
  cf::AssertOp::create(*this, getUnknownLoc(), condition, message.str());
}

Value CheckBuilder::allocateCells(int64_t count) {
  Value cells =
      memref::AllocaOp::create(*this, MemRefType::get({count}, getIndexType()));
  buildLoop(index(0), index(count), [&](Value cell) {
    memref::StoreOp::create(*this, index(0), cells, cell);
  });
  return cells;
}

std::optional<AddressRange>
memplan::buildTouchedRange(CheckBuilder &builder, Value memref, Operation *op) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  std::optional<Request> element =
      type ? getElementRequest(type.getElementType()) : std::nullopt;
  if (!element || !type.isStrided())
    return std::nullopt;
  auto layout = memref::ExtractStridedMetadataOp::create(builder, memref);
  Value zero = builder.index(0), one = builder.index(1);
  // In elements. `last` is inclusive.
  Value first = layout.getOffset(), last = first;
  Value isEmpty = builder.differ(zero, zero);

  std::optional<ElementAccess> access =
      op ? ElementAccess::get(op) : std::nullopt;
  if (access && access->memref == memref && !access->mayBePartial) {
    for (auto [dim, stride] : llvm::enumerate(layout.getStrides())) {
      Value subscript = builder.createOrFold<affine::AffineApplyOp>(
          access->map.getSubMap(dim), access->operands);
      first = builder.add(first, builder.multiply(subscript, stride));
    }
    last = builder.add(first, builder.index(access->elements - 1));
  } else {
    for (auto [size, stride] :
         llvm::zip(layout.getSizes(), layout.getStrides())) {
      Value reach = builder.multiply(builder.subtract(size, one), stride);
      first = builder.add(first, arith::MinSIOp::create(builder, reach, zero));
      last = builder.add(last, arith::MaxSIOp::create(builder, reach, zero));
      isEmpty = builder.either(isEmpty, builder.equal(size, zero));
    }
  }
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(builder, memref);
  Value width = builder.index(element->size.valueOr(0));
  Value begin = builder.add(base, builder.multiply(first, width));
  Value end =
      builder.add(base, builder.multiply(builder.add(last, one), width));
  return AddressRange{
      begin, builder.createOrFold<arith::SelectOp>(isEmpty, begin, end)};
}
