//===- CheckBuilder.cpp - Builds the code of checks -----------------------===//

#include "Transforms/Sanitize/CheckBuilder.h"

#include "Dialect/Layout.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace memplan;

CheckBuilder::CheckBuilder(FunctionOpInterface function)
    : ImplicitLocOpBuilder(function.getLoc(), &function.front().front()),
      entry(&function.front()) {}

void CheckBuilder::startBefore(Operation *op) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
}

void CheckBuilder::startAfter(Operation *op) {
  setInsertionPointAfter(op);
  setLoc(op->getLoc());
}

Value CheckBuilder::index(int64_t value) {
  Value &constant = constants[value];
  if (!constant) {
    auto top = OpBuilder::atBlockBegin(entry);
    constant = arith::ConstantIndexOp::create(top, getLoc(), value);
  }
  return constant;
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
  if (matchPattern(condition, m_One()))
    return body();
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

void CheckBuilder::forbid(Value condition, const Twine &message) {
  if (matchPattern(condition, m_Zero()))
    return;
  Value holds = equal(condition, arith::ConstantIntOp::create(*this, 0, 1));
  // The message has its locations, since stock MLIR prints nothing else.
  cf::AssertOp::create(*this, getUnknownLoc(), holds, message.str());
}

Value CheckBuilder::allocateCells(int64_t rows, int64_t columns) {
  Value cells = memref::AllocaOp::create(
      *this, MemRefType::get({rows, columns}, getIndexType()));
  buildLoop(index(0), index(rows), [&](Value row) {
    for (int64_t column = 0; column < columns; ++column)
      storeCell(index(0), cells, row, column);
  });
  return cells;
}

Value CheckBuilder::loadCell(Value cells, Value row, int64_t column) {
  return memref::LoadOp::create(*this, cells, ValueRange{row, index(column)});
}

void CheckBuilder::storeCell(Value value, Value cells, Value row,
                             int64_t column) {
  memref::StoreOp::create(*this, value, cells, ValueRange{row, index(column)});
}

namespace {
/// In elements.
struct StridedLayout {
  Value offset;
  SmallVector<Value> sizes, strides;
};
} // namespace

static StridedLayout buildLayout(CheckBuilder &builder,
                                 TypedValue<MemRefType> memref) {
  auto dynamic = memref::ExtractStridedMetadataOp::create(builder, memref);
  auto choose = [&](int64_t known, Value unknown) {
    return ShapedType::isStatic(known) ? builder.index(known) : unknown;
  };
  auto [strides, offset] = memref.getType().getStridesAndOffset();
  StridedLayout layout{choose(offset, dynamic.getOffset())};
  for (auto [dim, size] : llvm::enumerate(memref.getType().getShape())) {
    layout.sizes.push_back(choose(size, dynamic.getSizes()[dim]));
    layout.strides.push_back(choose(strides[dim], dynamic.getStrides()[dim]));
  }
  if (memref.getType().hasStaticShape() && ShapedType::isStatic(offset) &&
      ShapedType::isStaticShape(strides))
    dynamic.erase();
  return layout;
}

std::optional<AddressRange> memplan::buildSpan(CheckBuilder &builder,
                                               Value memref) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  std::optional<Request> element =
      type ? getElementRequest(type.getElementType()) : std::nullopt;
  if (!element || !type.isStrided())
    return std::nullopt;
  StridedLayout layout =
      buildLayout(builder, cast<TypedValue<MemRefType>>(memref));
  Value zero = builder.index(0), one = builder.index(1);
  // In elements. `last` is inclusive.
  Value first = layout.offset, last = first;
  Value isEmpty = builder.differ(zero, zero);
  for (auto [size, stride] : llvm::zip(layout.sizes, layout.strides)) {
    Value reach = builder.multiply(builder.subtract(size, one), stride);
    first =
        builder.add(first, builder.createOrFold<arith::MinSIOp>(reach, zero));
    last = builder.add(last, builder.createOrFold<arith::MaxSIOp>(reach, zero));
    isEmpty = builder.either(isEmpty, builder.equal(size, zero));
  }
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(builder, memref);
  Value width = builder.index(element->size.valueOr(0));
  Value begin = builder.add(base, builder.multiply(first, width));
  Value end =
      builder.add(base, builder.multiply(builder.add(last, one), width));
  return AddressRange{
      begin, builder.createOrFold<arith::SelectOp>(isEmpty, begin, end)};
}

Value memplan::buildHasBadSubscript(CheckBuilder &builder,
                                    const ElementAccess &access) {
  Value isBad = builder.differ(builder.index(0), builder.index(0));
  for (unsigned dim = 0; dim < access.map.getNumResults(); ++dim) {
    Value subscript = builder.createOrFold<affine::AffineApplyOp>(
        access.map.getSubMap(dim), access.operands);
    Value size =
        builder.createOrFold<memref::DimOp>(access.memref, builder.index(dim));
    isBad =
        builder.either(isBad, builder.createOrFold<arith::CmpIOp>(
                                  arith::CmpIPredicate::uge, subscript, size));
  }
  return isBad;
}
