//===- WarpPattern.cpp - The addresses that a warp's lanes access ---------===//

#include "Analysis/WarpPattern.h"

#include "Dialect/Layout.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#include <set>

using namespace mlir;
using namespace memplan;

static constexpr int64_t kLanes = 32, kBanks = 32, kBankBytes = 4,
                         kSectorBytes = 32, kWidestAccess = 16;

/// The `unit`s of memory that accesses of `bytes` at `offsets` touch.
static std::set<int64_t> getUnits(ArrayRef<std::optional<int64_t>> offsets,
                                  int64_t bytes, int64_t unit) {
  std::set<int64_t> units;
  for (std::optional<int64_t> offset : offsets)
    for (int64_t byte = 0; offset && byte < bytes; ++byte)
      units.insert((static_cast<uint64_t>(*offset) + byte) / unit);
  return units;
}

int64_t WarpRequest::countAddresses() const {
  return getUnits(offsets, 1, 1).size();
}

int64_t WarpRequest::countBankWays() const {
  int64_t width = std::min(bytes, kWidestAccess), ways = 0;
  size_t lanesInPass = kBanks * kBankBytes / std::max(width, kBankBytes);
  for (size_t first = 0; first < offsets.size(); first += lanesInPass) {
    std::array<int64_t, kBanks> load{};
    auto pass = ArrayRef(offsets).drop_front(first).take_front(lanesInPass);
    for (int64_t word : getUnits(pass, width, kBankBytes))
      ways = std::max(ways, ++load[word % kBanks]);
  }
  return ways;
}

int64_t WarpRequest::countSectors() const {
  return getUnits(offsets, bytes, kSectorBytes).size();
}

int64_t WarpRequest::countLeastSectors() const {
  return llvm::divideCeil(getUnits(offsets, bytes, 1).size(), kSectorBytes);
}

WarpPattern::WarpPattern(Operation *kernel, std::array<int64_t, 3> blockSize,
                         int64_t standIn)
    : kernel(kernel), blockSize(blockSize), standIn(standIn),
      laneCount(std::min(kLanes, blockSize[0] * blockSize[1] * blockSize[2])) {
  if (auto launch = dyn_cast<gpu::LaunchOp>(kernel)) {
    auto spread = [](gpu::KernelDim3 dims) {
      return std::array{dims.x, dims.y, dims.z};
    };
    for (unsigned axis = 0; axis < 3; ++axis) {
      values[spread(launch.getThreadIds())[axis]] = getThreadIds(axis);
      values[spread(launch.getBlockIds())[axis]] = broadcast(0);
      values[spread(launch.getBlockSize())[axis]] = broadcast(blockSize[axis]);
    }
  }
  for (Block &block : kernel->getRegion(0)) {
    if (!block.isEntryBlock())
      for (Value argument : block.getArguments())
        values[argument] = std::nullopt;
    block.walk<WalkOrder::PreOrder>([&](Operation *op) { visit(op); });
  }
}

WarpPattern::Lanes WarpPattern::broadcast(int64_t value) const {
  return Lanes(std::in_place, laneCount, value);
}

WarpPattern::Lanes WarpPattern::get(OpFoldResult operand) const {
  if (std::optional<int64_t> constant = getConstantIntValue(operand))
    return broadcast(*constant);
  auto value = cast<Value>(operand);
  if (auto known = values.find(value); known != values.end())
    return known->second;
  // What is left comes from the host, or is a buffer of the kernel's own.
  return broadcast(isa<BaseMemRefType>(value.getType()) ? 0 : standIn);
}

WarpPattern::Lanes WarpPattern::getThreadIds(unsigned axis) const {
  int64_t below[] = {1, blockSize[0], blockSize[0] * blockSize[1]};
  Lanes ids = broadcast(0);
  for (auto [lane, id] : llvm::enumerate(*ids))
    id = lane / below[axis] % blockSize[axis];
  return ids;
}

WarpPattern::Lanes WarpPattern::evaluateHardwareId(Operation *op) const {
  auto getAxis = [](auto id) {
    return static_cast<unsigned>(id.getDimension());
  };
  return TypeSwitch<Operation *, Lanes>(op)
      .Case<gpu::ThreadIdOp, gpu::GlobalIdOp>(
          [&](auto id) { return getThreadIds(getAxis(id)); })
      .Case([&](NVVM::ThreadIdXOp) { return getThreadIds(0); })
      .Case([&](NVVM::ThreadIdYOp) { return getThreadIds(1); })
      .Case([&](NVVM::ThreadIdZOp) { return getThreadIds(2); })
      .Case<gpu::LaneIdOp, NVVM::LaneIdOp>([&](auto) {
        auto lanes = llvm::seq<int64_t>(laneCount);
        return Lanes(std::in_place, lanes.begin(), lanes.end());
      })
      .Case([&](gpu::BlockDimOp size) {
        return broadcast(blockSize[getAxis(size)]);
      })
      .Case([&](gpu::SubgroupSizeOp) { return broadcast(kLanes); })
      .Case<gpu::BlockIdOp, gpu::SubgroupIdOp>(
          [&](auto) { return broadcast(0); })
      .Default(std::nullopt);
}

/// `base + index * scale`, wrapping as the device's arithmetic does.
static int64_t advanceBy(int64_t base, int64_t index, uint64_t scale) {
  return base + index * scale;
}

WarpPattern::Lanes WarpPattern::locate(TypedValue<MemRefType> memref,
                                       ArrayRef<Lanes> subscripts) const {
  MemRefType type = memref.getType();
  std::optional<Request> element = getElementRequest(type.getElementType());
  Lanes offsets = get(Value(memref));
  if (!offsets || !element || !type.isStrided())
    return std::nullopt;
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  for (auto [dim, subscript] : llvm::enumerate(subscripts)) {
    if (!subscript)
      return std::nullopt;
    // An unknown innermost stride is most often 1.
    uint64_t stride = strides[dim];
    if (ShapedType::isDynamic(strides[dim]))
      stride = dim + 1 == strides.size() ? 1 : standIn;
    for (auto [offset, index] : llvm::zip(*offsets, *subscript))
      offset = advanceBy(offset, index, stride * element->size.valueOr(0));
  }
  return offsets;
}

WarpPattern::Lanes WarpPattern::locateView(Operation *op) const {
  auto shift = [&](Lanes base, OpFoldResult by, int64_t scale) -> Lanes {
    Lanes distances = get(by);
    if (!base || !distances)
      return std::nullopt;
    for (auto [offset, distance] : llvm::zip(*base, *distances))
      offset = advanceBy(offset, distance, scale);
    return base;
  };
  return TypeSwitch<Operation *, Lanes>(op)
      .Case([&](memref::SubViewOp view) {
        return locate(
            view.getSource(),
            llvm::map_to_vector(view.getMixedOffsets(),
                                [&](OpFoldResult at) { return get(at); }));
      })
      .Case([&](memref::ViewOp view) {
        return shift(get(Value(view.getSource())), Value(view.getByteShift()),
                     1);
      })
      .Case([&](memref::ReinterpretCastOp view) -> Lanes {
        auto element = getElementRequest(view.getType().getElementType());
        if (!element)
          return std::nullopt;
        return shift(broadcast(0), view.getMixedOffsets().front(),
                     element->size.valueOr(0));
      })
      .Case<ViewLikeOpInterface, memref::TransposeOp>(
          [&](Operation *view) { return get(view->getOperand(0)); })
      .Default([&](Operation *) {
        return op->getNumOperands() || op->getNumRegions() ? Lanes()
                                                           : broadcast(0);
      });
}

SmallVector<WarpPattern::Lanes>
WarpPattern::applyMap(AffineMap map, ValueRange operands) const {
  auto inputs =
      llvm::map_to_vector(operands, [&](Value in) { return get(in); });
  SmallVector<Lanes> unknown(map.getNumResults());
  if (!llvm::all_of(inputs, [](const Lanes &in) { return in.has_value(); }))
    return unknown;
  SmallVector<Lanes> results(map.getNumResults(), broadcast(0));
  Builder builder(map.getContext());
  for (unsigned lane = 0; lane < laneCount && !results.empty(); ++lane) {
    SmallVector<Attribute> constants, folded;
    for (const Lanes &input : inputs)
      constants.push_back(builder.getIndexAttr((*input)[lane]));
    if (failed(map.constantFold(constants, folded)))
      return unknown;
    for (auto [result, value] : llvm::zip(results, folded))
      (*result)[lane] = cast<IntegerAttr>(value).getInt();
  }
  return results;
}

static bool isPlainInteger(Type type) {
  return type.isIndex() ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64);
}

bool WarpPattern::foldByLane(Operation *op) {
  auto inputs =
      llvm::map_to_vector(op->getOperands(), [&](Value in) { return get(in); });
  if (!llvm::all_of(op->getOperandTypes(), isPlainInteger) ||
      !llvm::all_of(op->getResultTypes(), isPlainInteger) ||
      llvm::is_contained(inputs, std::nullopt))
    return false;
  SmallVector<Lanes> results(op->getNumResults(), broadcast(0));
  for (unsigned lane = 0; lane < laneCount; ++lane) {
    SmallVector<Attribute> constants;
    for (auto [input, type] : llvm::zip(inputs, op->getOperandTypes())) {
      APInt bits(64, (*input)[lane]);
      constants.push_back(IntegerAttr::get(
          type,
          type.isIndex() ? bits : bits.trunc(type.getIntOrFloatBitWidth())));
    }
    // A folder may rewrite its op.
    OwningOpRef<Operation *> copy = op->clone();
    SmallVector<OpFoldResult> folded;
    if (failed((*copy)->fold(constants, folded)) || folded.empty())
      return false;
    for (auto [result, value] : llvm::zip(results, folded)) {
      bool isNumber = isa<Value>(value) || getConstantIntValue(value);
      Lanes lanes = isNumber ? get(value) : std::nullopt;
      if (!lanes)
        return false;
      (*result)[lane] = (*lanes)[lane];
    }
  }
  for (auto [value, result] : llvm::zip(op->getResults(), results))
    values[value] = result;
  return true;
}

void WarpPattern::enterRegions(Operation *op) {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Value argument : block.getArguments())
        values[argument] = std::nullopt;
  auto bind = [&](Value argument, Lanes lanes) {
    values[argument] = std::move(lanes);
  };
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
    for (auto [argument, init] :
         llvm::zip(loop.getRegionIterArgs(), loop.getInits()))
      bind(argument, get(init));
  if (auto loop = dyn_cast<scf::ForOp>(op))
    bind(loop.getInductionVar(), get(loop.getLowerBound()));
  if (auto loop = dyn_cast<affine::AffineForOp>(op))
    bind(loop.getInductionVar(),
         applyMap(loop.getLowerBoundMap(), loop.getLowerBoundOperands())
             .front());
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    for (auto [argument, passed] :
         llvm::zip(loop.getAfterArguments(), loop.getConditionOp().getArgs()))
      bind(argument, values.lookup(passed));
}

void WarpPattern::visit(Operation *op) {
  enterRegions(op);
  if (op->getNumResults() == 0)
    return;
  if (Lanes ids = evaluateHardwareId(op)) {
    values[op->getResult(0)] = ids;
    return;
  }
  if (op->getNumRegions() == 0 && foldByLane(op))
    return;
  bool isUniform = op->getNumRegions() == 0 &&
                   !hasEffect<MemoryEffects::Write>(op) &&
                   llvm::all_of(op->getOperands(), [&](Value operand) {
                     Lanes lanes = get(operand);
                     return lanes && llvm::all_equal(*lanes) &&
                            !operand.getDefiningOp<memref::AllocaOp>();
                   });
  for (Value result : op->getResults()) {
    Lanes lanes = isUniform ? broadcast(standIn) : std::nullopt;
    if (isa<BaseMemRefType>(result.getType()))
      lanes = locateView(op);
    values[result] = lanes;
  }
}

bool WarpPattern::isActive(Operation *op, unsigned lane) const {
  for (; op->getParentOp() != kernel; op = op->getParentOp()) {
    Operation *parent = op->getParentOp();
    if (auto branch = dyn_cast<scf::IfOp>(parent)) {
      // A condition that all lanes share may hold in another block or trip.
      Lanes holds = get(branch.getCondition());
      if (holds && !llvm::all_equal(*holds) &&
          ((*holds)[lane] != 0) != (op->getBlock() == branch.thenBlock()))
        return false;
    } else if (auto loop = dyn_cast<scf::ForOp>(parent)) {
      Lanes first = get(loop.getLowerBound()), end = get(loop.getUpperBound());
      if (first && end && (*first)[lane] >= (*end)[lane])
        return false;
    }
  }
  return true;
}

std::optional<WarpRequest>
WarpPattern::getRequest(Operation *op, const ElementAccess &access) const {
  Lanes offsets = locate(access.memref, applyMap(access.map, access.operands));
  if (!offsets)
    return std::nullopt;
  constexpr int64_t kMostBytes = 1024;
  Type element = access.memref.getType().getElementType();
  WarpRequest request;
  request.bytes = std::min(
      (getElementRequest(element)->size * access.elements).valueOr(kMostBytes),
      kMostBytes);
  for (auto [lane, offset] : llvm::enumerate(*offsets))
    request.offsets.push_back(isActive(op, lane) ? std::optional(offset)
                                                 : std::nullopt);
  return request;
}
