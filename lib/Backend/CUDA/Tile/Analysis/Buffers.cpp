//===- Buffers.cpp - What is known about a memref's bytes -----------------===//

#include "Backend/CUDA/Tile/Analysis/Buffers.h"

#include "Dialect/Layout.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

bool tile::isPackable(Type element) {
  return element.isIntOrFloat() &&
         llvm::is_contained({8U, 16U, 32U, 64U},
                            element.getIntOrFloatBitWidth());
}

int64_t tile::getElementBytes(Type elementOrMemRef) {
  if (auto memref = dyn_cast<BaseMemRefType>(elementOrMemRef))
    elementOrMemRef = memref.getElementType();
  std::optional<Request> request = getElementRequest(elementOrMemRef);
  return request ? request->size.valueOr(kVectorBytes) : kVectorBytes;
}

Value tile::getViewRoot(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

/// Whether the op's result starts where its source does.
static bool keepsStart(Operation *op) {
  return isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp, memref::TransposeOp,
                         memref::AssumeAlignmentOp>(op);
}

static int64_t getStaticOffset(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && type.isStrided() ? type.getStridesAndOffset().second
                                  : ShapedType::kDynamic;
}

Base tile::getBase(Value buffer) {
  while (keepsStart(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  int64_t offset = getStaticOffset(buffer);
  if (ShapedType::isDynamic(offset))
    return {buffer, 0};
  while (keepsStart(buffer.getDefiningOp()) ||
         buffer.getDefiningOp<memref::SubViewOp>())
    buffer = buffer.getDefiningOp()->getOperand(0);
  auto interval = buffer.getDefiningOp<IntervalOp>();
  if (interval && interval.getOver())
    buffer = getBase(interval.getOver()).root;
  return {buffer, offset};
}

/// The values whose bytes `buffer` may be. None, for an origin.
static SmallVector<Value, 2> getSources(Value buffer) {
  Operation *op = buffer.getDefiningOp();
  if (!op) {
    auto argument = cast<BlockArgument>(buffer);
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    if (!loop)
      return {};
    return {loop.getTiedLoopInit(argument)->get(),
            loop.getTiedLoopYieldedValue(argument)->get()};
  }
  unsigned result = cast<OpResult>(buffer).getResultNumber();
  if (auto view = dyn_cast<ViewLikeOpInterface>(op))
    return {view.getViewSource()};
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return {select.getTrueValue(), select.getFalseValue()};
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getRegionIterArg(result)};
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.thenYield().getOperand(result),
            branch.elseYield().getOperand(result)};
  if (auto interval = dyn_cast<IntervalOp>(op); interval && interval.getOver())
    return {interval.getOver()};
  return {};
}

/// `buffer`, and every value that it may have its bytes from.
static SetVector<Value> getAncestry(Value buffer) {
  SetVector<Value> ancestry;
  ancestry.insert(buffer);
  for (size_t next = 0; next < ancestry.size(); ++next)
    ancestry.insert_range(getSources(ancestry[next]));
  return ancestry;
}

static bool isEntryArgument(Value value) {
  auto function = dyn_cast<func::FuncOp>(value.getParentBlock()->getParentOp());
  return isa<BlockArgument>(value) && function && function.isPublic() &&
         value.getParentBlock()->isEntryBlock();
}

/// Names an origin's storage. Null if it may be any.
static const void *identifyStorage(Value origin) {
  if (auto global = origin.getDefiningOp<memref::GetGlobalOp>())
    return global.getNameAttr().getAsOpaquePointer();
  if (auto address = origin.getDefiningOp<AddressOfOp>())
    return address.getStorageAttr().getAsOpaquePointer();
  bool isOwn =
      isEntryArgument(origin) ||
      isa_and_present<IntervalOp, LocalOp, memref::AllocOp, memref::AllocaOp,
                      gpu::AllocOp>(origin.getDefiningOp());
  return isOwn ? origin.getAsOpaquePointer() : nullptr;
}

static SmallPtrSet<const void *, 2> getStorage(Value buffer) {
  SmallPtrSet<const void *, 2> storage;
  for (Value value : getAncestry(buffer))
    if (getSources(value).empty())
      storage.insert(identifyStorage(value));
  return storage;
}

bool tile::mayAlias(Value lhs, Value rhs) {
  SmallPtrSet<const void *, 2> left = getStorage(lhs), right = getStorage(rhs);
  return left.contains(nullptr) || right.contains(nullptr) ||
         llvm::any_of(left, [&](const void *id) { return right.contains(id); });
}

static bool onlyReads(gpu::LaunchFuncOp launch, unsigned argument) {
  auto kernel = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(
      launch, launch.getKernel());
  auto access = kernel
                    ? kernel.getArgAttrOfType<StringAttr>(argument, kAccessAttr)
                    : nullptr;
  return access && access == "read";
}

static bool mayHaveEffect(Operation *op, Value buffer, bool countReads) {
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return llvm::any_of(
        llvm::enumerate(launch.getKernelOperands()), [&](auto operand) {
          return isa<BaseMemRefType>(operand.value().getType()) &&
                 mayAlias(operand.value(), buffer) &&
                 (countReads || !onlyReads(launch, operand.index()));
        });
  auto effects = getEffectsRecursively(op);
  if (!effects)
    return true;
  return llvm::any_of(*effects, [&](const MemoryEffects::EffectInstance &it) {
    if (isa<MemoryEffects::Allocate>(it.getEffect()) ||
        (!countReads && isa<MemoryEffects::Read>(it.getEffect())))
      return false;
    return it.getValue() ? mayAlias(it.getValue(), buffer)
                         : it.getResource() != DescriptorResource::get();
  });
}

bool tile::mayAccess(Operation *op, Value buffer) {
  return mayHaveEffect(op, buffer, /*countReads=*/true);
}

bool tile::mayWrite(Operation *op, Value buffer) {
  return mayHaveEffect(op, buffer, /*countReads=*/false);
}

bool tile::accessesDirectly(Operation *op, Value buffer) {
  return hasEffect<MemoryEffects::Read>(op, buffer) ||
         hasEffect<MemoryEffects::Write>(op, buffer);
}

bool tile::leavesMemoryAlone(Operation *op) {
  return isMemoryEffectFree(op) || hasSingleEffect<MemoryEffects::Allocate>(op);
}

std::optional<SmallVector<Operation *>> tile::getAccessors(Value root) {
  SmallVector<Operation *> accessors;
  SmallVector<Value> views = {root};
  while (!views.empty()) {
    Value view = views.pop_back_val();
    for (Operation *user : view.getUsers()) {
      auto interval = dyn_cast<IntervalOp>(user);
      if (isa<memref::DimOp>(user) || (interval && interval.getOver() == view))
        continue;
      if (isa<ViewLikeOpInterface>(user)) {
        views.push_back(user->getResult(0));
        continue;
      }
      if (!isa<gpu::LaunchFuncOp, linalg::LinalgOp>(user) &&
          !accessesDirectly(user, view))
        return std::nullopt;
      accessors.push_back(user);
    }
  }
  return accessors;
}

bool tile::isDeadAfter(Value buffer, Operation *op) {
  auto interval = getViewRoot(buffer).getDefiningOp<IntervalOp>();
  if (!interval || interval->getBlock() != op->getBlock())
    return false;
  auto accessors = getAccessors(interval);
  return accessors && llvm::all_of(*accessors, [&](Operation *accessor) {
           accessor = op->getBlock()->findAncestorOpInBlock(*accessor);
           return accessor && !op->isBeforeInBlock(accessor);
         });
}

int64_t tile::getStrideDivisor(MemRefType type, unsigned dim) {
  int64_t stride = type.getStridesAndOffset().first[dim];
  if (ShapedType::isStatic(stride))
    return stride;
  int64_t divisor = 1;
  if (type.getLayout().isIdentity())
    for (int64_t extent : type.getShape().drop_front(dim + 1))
      divisor *= ShapedType::isStatic(extent) ? extent : 1;
  return divisor;
}

/// A divisor of both `limit`, a power of two, and `number`.
static int64_t getDivisor(OpFoldResult number, int64_t limit) {
  if (std::optional<int64_t> constant = getConstantIntValue(number))
    return std::gcd(*constant, limit);
  auto value = cast<Value>(number);
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return getDivisor(loop.getStep(), getDivisor(loop.getLowerBound(), limit));
  if (auto product = value.getDefiningOp<arith::MulIOp>())
    return std::min(limit, getDivisor(product.getLhs(), limit) *
                               getDivisor(product.getRhs(), limit));
  if (auto apply = value.getDefiningOp<affine::AffineApplyOp>())
    return std::gcd(apply.getMap().getResult(0).getLargestKnownDivisor(),
                    limit);
  return 1;
}

/// The alignment, up to `limit`, that `value` keeps of its sources', or that it
/// has as an origin.
static int64_t getOwnAlignment(Value value, int64_t limit) {
  Operation *op = value.getDefiningOp();
  int64_t bytes = getElementBytes(value.getType());
  if (auto view = dyn_cast_if_present<memref::SubViewOp>(op)) {
    for (auto [dim, offset] : llvm::enumerate(view.getMixedOffsets()))
      limit = std::gcd(limit, getDivisor(offset, limit) * bytes *
                                  getStrideDivisor(view.getSourceType(), dim));
    return limit;
  }
  if (auto view = dyn_cast_if_present<memref::ViewOp>(op))
    return getDivisor(view.getByteShift(), limit);
  if (isa_and_present<ViewLikeOpInterface>(op) && !keepsStart(op))
    return 1;
  auto interval = dyn_cast_if_present<IntervalOp>(op);
  if (!interval && !getSources(value).empty())
    return limit;
  if (getStaticOffset(value) != 0)
    return 1;
  if (interval && interval.getOffset())
    return std::gcd(interval.getRequest().alignment, limit);
  if (interval)
    return limit;
  // The runtime promises this much for arguments, results and weights.
  bool isPromised = isEntryArgument(value) ||
                    isa_and_present<memref::AllocOp, memref::GetGlobalOp>(op);
  return isPromised ? std::min(limit, kVectorBytes) : 1;
}

int64_t tile::getAttainableAlignment(Value buffer, int64_t wanted) {
  for (Value value : getAncestry(buffer))
    wanted = getOwnAlignment(value, wanted);
  return wanted;
}

void tile::raiseAlignment(Value buffer, int64_t alignment) {
  for (Value value : getAncestry(buffer))
    if (auto interval = value.getDefiningOp<IntervalOp>())
      interval.setAlignment(
          std::lcm(interval.getAlignment().value_or(1), alignment));
}
