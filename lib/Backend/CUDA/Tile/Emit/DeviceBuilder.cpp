//===- DeviceBuilder.cpp - The statements of device code ------------------===//

#include "Backend/CUDA/Tile/Emit/DeviceBuilder.h"

#include "Analysis/Memory/Alignment.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

Value DeviceBuilder::getConstant(TypedAttr value, int64_t width) {
  if (width > 0)
    value = DenseElementsAttr::get(VectorType::get(width, value.getType()),
                                   Attribute(value));
  return arith::ConstantOp::create(*this, value);
}

Value DeviceBuilder::isBelow(Index index, Index limit) {
  if (index.getIfConstant() && index.getIfConstant() < limit.getIfConstant())
    return nullptr;
  Value lhs = get(index), rhs = get(limit);
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::slt, lhs, rhs);
}

static bool isTiledExactly(Index extent, int64_t tile) {
  std::optional<int64_t> size = extent.getIfConstant();
  return tile == 1 || (size && *size % tile == 0);
}

Value DeviceBuilder::isInside(Index index, Index extent, int64_t tile) {
  return isTiledExactly(extent, tile) ? nullptr : isBelow(index, extent);
}

Index DeviceBuilder::clamp(Index index, Index extent, int64_t tile,
                           int64_t width) {
  return isTiledExactly(extent, tile) ? index : index.min(extent - width);
}

Value DeviceBuilder::both(Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  return arith::AndIOp::create(*this, lhs, rhs);
}

Value DeviceBuilder::select(Value condition, Value then, Value otherwise) {
  return condition ? arith::SelectOp::create(*this, condition, then, otherwise)
                   : then;
}

void DeviceBuilder::when(Value condition, function_ref<void()> then,
                         function_ref<void()> otherwise) {
  if (!condition)
    return then();
  auto branch = scf::IfOp::create(*this, condition, bool(otherwise));
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  then();
  if (otherwise) {
    setInsertionPoint(branch.elseYield());
    otherwise();
  }
}

Values DeviceBuilder::choose(Value condition, function_ref<Values()> then,
                             const Values &otherwise) {
  if (!condition || otherwise.empty()) {
    Values results;
    when(condition, [&] { results = then(); });
    return results;
  }
  auto branch = scf::IfOp::create(*this, ValueRange(otherwise).getTypes(),
                                  condition, /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(*this, then());
  setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(*this, otherwise);
  return branch.getResults();
}

Values DeviceBuilder::carry(Index begin, Index end, Index step,
                            const Values &initial,
                            function_ref<Values(Index, Values)> body) {
  auto first = begin.getIfConstant(), last = end.getIfConstant();
  if (first && last && *first >= *last)
    return initial;
  if (first && last && step.getIfConstant() >= *last - *first)
    return body(begin, initial);

  Value lower = get(begin), upper = get(end), stride = get(step);
  auto loop =
      scf::ForOp::create(*this, lower, upper, stride, initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBody());
  scf::YieldOp::create(*this, body(wrap(loop.getInductionVar()),
                                   Values(loop.getRegionIterArgs())));
  return loop.getResults();
}

void DeviceBuilder::repeat(Index begin, Index end, Index step,
                           function_ref<void(Index)> body) {
  carry(begin, end, step, {}, [&](Index index, Values none) {
    body(index);
    return none;
  });
}

static llvm::Align getVectorAlignment(VectorType type) {
  int64_t bytes = type.getNumElements() * getElementSize(type.getElementType());
  return llvm::Align(std::min(bytes, kVectorBytes));
}

Value DeviceBuilder::loadVector(Value flat, Index offset, int64_t width) {
  auto type =
      VectorType::get(width, cast<MemRefType>(flat.getType()).getElementType());
  return vector::LoadOp::create(*this, type, flat, get(offset),
                                /*nontemporal=*/false,
                                getVectorAlignment(type));
}

void DeviceBuilder::storeVector(Value vector, Value flat, Index offset) {
  vector::StoreOp::create(
      *this, vector, flat, get(offset), /*nontemporal=*/false,
      getVectorAlignment(cast<VectorType>(vector.getType())));
}

Value DeviceBuilder::pack(const Lanes &lanes) {
  return vector::FromElementsOp::create(
      *this, VectorType::get(lanes.size(), lanes.front().getType()), lanes);
}

Lanes DeviceBuilder::unpack(Value vector) {
  if (auto packed = vector.getDefiningOp<vector::FromElementsOp>())
    return packed.getElements();
  Lanes lanes;
  for (int64_t lane :
       llvm::seq(cast<VectorType>(vector.getType()).getDimSize(0)))
    lanes.push_back(vector::ExtractOp::create(*this, vector, lane));
  return lanes;
}

Lanes DeviceBuilder::load(Value flat, Index offset, int64_t width) {
  if (width == 1)
    return {memref::LoadOp::create(*this, flat, get(offset))};
  return unpack(loadVector(flat, offset, width));
}

void DeviceBuilder::store(const Lanes &lanes, Value flat, Index offset) {
  if (lanes.size() == 1) {
    memref::StoreOp::create(*this, lanes.front(), flat, get(offset));
    return;
  }
  storeVector(pack(lanes), flat, offset);
}

bool DeviceBuilder::canCopyAsync(Type element, int64_t width) {
  return isPackable(element) && width * getElementSize(element) >= 4;
}

void DeviceBuilder::copyAsync(Value to, Index toOffset, Value from,
                              Index fromOffset, int64_t width,
                              Value condition) {
  Value read;
  if (condition) {
    Value all = get(width), none = get(0);
    read = select(condition, all, none);
  }
  bool bypassesL1 = width * getElementSize(to.getType()) == kVectorBytes;
  Value toIndex = get(toOffset), fromIndex = get(fromOffset);
  nvgpu::DeviceAsyncCopyOp::create(*this, to, toIndex, from, fromIndex,
                                   getIndexAttr(width), read,
                                   bypassesL1 ? getUnitAttr() : nullptr);
}

void DeviceBuilder::commitCopies() {
  NVVM::CpAsyncCommitGroupOp::create(*this);
}

void DeviceBuilder::awaitCopies(int64_t pending) {
  NVVM::CpAsyncWaitGroupOp::create(*this, pending);
}

void DeviceBuilder::finishCopies() {
  Value group = nvgpu::DeviceAsyncCreateGroupOp::create(
      *this, getType<nvgpu::DeviceAsyncTokenType>(), ValueRange());
  nvgpu::DeviceAsyncWaitOp::create(*this, group, /*numGroups=*/nullptr);
}

void DeviceBuilder::barrier() { gpu::BarrierOp::create(*this); }

void DeviceBuilder::fenceAsyncProxy() {
  NVVM::FenceProxyOp::create(
      *this, NVVM::ProxyKind::async_shared,
      getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
}

Value DeviceBuilder::exchange(Value value, Index mask) {
  // A shuffle moves 32 bits.
  Type type = value.getType(), word = getI32Type();
  unsigned bits = type.getIntOrFloatBitWidth();
  if (bits == 32) {
    Value lanes = createOrFold<arith::IndexCastOp>(word, get(mask));
    return gpu::ShuffleOp::create(*this, value, lanes,
                                  getConstant(getI32IntegerAttr(kWarpThreads)),
                                  gpu::ShuffleMode::XOR)
        .getShuffleResult();
  }
  Type integer = getIntegerType(bits);
  value = createOrFold<arith::BitcastOp>(integer, value);
  auto move = [&](Value part) {
    return exchange(arith::TruncIOp::create(*this, word, part), mask);
  };
  if (bits < 32) {
    value = exchange(arith::ExtUIOp::create(*this, word, value), mask);
    value = arith::TruncIOp::create(*this, integer, value);
  } else {
    Value half = getConstant(getI64IntegerAttr(32));
    Value low = arith::ExtUIOp::create(*this, integer, move(value));
    Value high = arith::ExtUIOp::create(
        *this, integer, move(arith::ShRUIOp::create(*this, value, half)));
    value = arith::OrIOp::create(*this, low,
                                 arith::ShLIOp::create(*this, high, half));
  }
  return createOrFold<arith::BitcastOp>(type, value);
}
