//===- ScaledOffsets.cpp - Code that computes a scaled arena --------------===//

#include "Backend/MemRef/ScaledOffsets.h"

#include "Dialect/Diagnostics.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using Term = ScaledArena::Term;

/// Operands are at most 2^63 - 1, so as unsigned numbers no sum wraps.
static Value buildTerm(ImplicitLocOpBuilder &builder, Term::Kind kind,
                       Value lhs, Value rhs, Value most) {
  switch (kind) {
  case Term::Add:
    return arith::MinUIOp::create(
        builder, arith::AddIOp::create(builder, lhs, rhs), most);
  case Term::Subtract:
    return arith::SubIOp::create(
        builder, arith::MaxUIOp::create(builder, lhs, rhs), rhs);
  case Term::Multiply: {
    Value one = arith::ConstantIndexOp::create(builder, 1);
    Value limit = builder.createOrFold<arith::DivUIOp>(
        most, builder.createOrFold<arith::MaxUIOp>(rhs, one));
    return arith::SelectOp::create(
        builder,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::ule, lhs, limit),
        arith::MulIOp::create(builder, lhs, rhs), most);
  }
  case Term::Divide:
  case Term::RoundUp: {
    Value spare = builder.createOrFold<arith::SubIOp>(
        rhs, arith::ConstantIndexOp::create(builder, 1));
    Value count = arith::DivUIOp::create(
        builder, arith::AddIOp::create(builder, lhs, spare), rhs);
    if (kind == Term::Divide)
      return count;
    return arith::MinUIOp::create(
        builder, arith::MulIOp::create(builder, count, rhs), most);
  }
  case Term::Min:
    return arith::MinUIOp::create(builder, lhs, rhs);
  default:
    return arith::MaxUIOp::create(builder, lhs, rhs);
  }
}

SmallVector<Value> memplan::buildTerms(ImplicitLocOpBuilder &builder,
                                       const ScaledArena &arena,
                                       ValueRange sizes) {
  Value most = arith::ConstantIndexOp::create(builder, kMaxBytes);
  SmallVector<Value> values;
  for (auto [kind, lhs, rhs] : arena.getTerms())
    if (kind == Term::Constant)
      values.push_back(arith::ConstantIndexOp::create(builder, lhs));
    else if (kind == Term::Symbol)
      values.push_back(arith::MinUIOp::create(builder, sizes[lhs], most));
    else
      values.push_back(
          buildTerm(builder, kind, values[lhs], values[rhs], most));
  return values;
}

static void require(ImplicitLocOpBuilder &builder, Value value, Value most,
                    Kind kind, const Twine &otherwise) {
  cf::AssertOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ule, value, most),
      ("[" + StringRef(getName(kind)) + "] " + otherwise).str());
}

/// The range rule, for shapes that have no bound.
static void checkLimits(ImplicitLocOpBuilder &builder, Value bytes,
                        int64_t addressLimit, int64_t capacity) {
  auto check = [&](int64_t limit, Kind kind, StringRef what) {
    if (limit != kMaxBytes)
      require(builder, bytes, arith::ConstantIndexOp::create(builder, limit),
              kind,
              llvm::formatv("at these shapes, the workspace needs more than "
                            "the {0} bytes that {1}",
                            limit, what));
  };
  check(kMaxBytes - 1, Kind::ArithmeticOverflow, "can be counted");
  check(addressLimit, Kind::AddressUnrepresentable, "its format can address");
  check(capacity, Kind::DeploymentCapacityExceeded, "the capacity allows");
}

ScaledOffsets::ScaledOffsets(ModuleOp module) {
  for (auto entry : module.getOps<func::FuncOp>()) {
    std::optional<ScaledArena> arena = ScaledArena::of(entry);
    if (!arena)
      continue;
    auto builder =
        ImplicitLocOpBuilder::atBlockBegin(entry.getLoc(), &entry.front());
    SmallVector<Value> dims;
    for (auto [argument, dim] : getDynamicDims(entry))
      dims.push_back(memref::DimOp::create(builder, argument, dim));
    SmallVector<Value> values = buildTerms(builder, *arena, dims);
    Value bytes = values[arena->getBytes()];
    if (ScalingAttr record = kScalingAttr.get(entry); record.getOpen())
      checkLimits(builder, bytes, arena->getAddressLimit(),
                  record.getCapacity());
    // Some allocators refuse to give nothing.
    sizes[{entry, arena->getPool()}] = arith::MaxUIOp::create(
        builder, bytes, arith::ConstantIndexOp::create(builder, 1));

    entry.walk([&](IntervalOp interval) {
      if (interval.getPool() != arena->getPool().getSymName())
        return;
      offsets[interval] = values[arena->getOffset(interval)];
      // Extents are taken on trust by the verifier, and so by nothing here.
      ImplicitLocOpBuilder here(interval.getLoc(), interval);
      for (auto [size, room] :
           llvm::zip(interval.getDynamicSizes(), arena->getRoom(interval)))
        require(here, size, values[room], Kind::OutOfBounds,
                "a size of " + describeBuffer(interval) +
                    " is negative, or more than the shapes allow");
    });
  }
}
