//===- ReviewKernels.cpp - Remarks on users' kernels ----------------------===//

#include "memplan/Passes/Sanitize.h"

#include "Analysis/WarpPattern.h"
#include "Dialect/Pools.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace memplan {
#define GEN_PASS_DEF_REVIEWKERNELSPASS
#include "memplan/Passes/Sanitize.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

using BlockSize = std::array<int64_t, 3>;

/// For a size that is not known. It has whole warps along x, as most have.
static constexpr BlockSize kUsualBlockSize{256, 1, 1};

static BlockSize getBlockSize(ArrayRef<OpFoldResult> sizes) {
  BlockSize size = kUsualBlockSize;
  for (auto [known, operand] : llvm::zip(size, sizes))
    known = std::clamp<int64_t>(getConstantIntValue(operand).value_or(known), 1,
                                1024);
  return size;
}

static BlockSize getBlockSize(gpu::KernelDim3 sizes) {
  return getBlockSize(ArrayRef<OpFoldResult>{sizes.x, sizes.y, sizes.z});
}

static Value getUnderlyingBuffer(Value memref) {
  while (auto view = memref.getDefiningOp<ViewLikeOpInterface>())
    memref = view.getViewSource();
  return memref;
}

static bool isPrivate(Value buffer, Operation *kernel) {
  Attribute space = cast<BaseMemRefType>(buffer.getType()).getMemorySpace();
  if (auto array = buffer.getDefiningOp<memref::AllocaOp>())
    return kernel->isAncestor(array) && !isSharedSpace(space);
  auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space);
  return named && named.getValue() == gpu::AddressSpace::Private;
}

static bool isUnrollableCounter(Value index) {
  constexpr int64_t kMostUnrolledTrips = 128;
  auto loop =
      dyn_cast<LoopLikeOpInterface>(index.getParentBlock()->getParentOp());
  if (!loop || loop.getSingleInductionVar() != index)
    return false;
  auto getConstant = [](std::optional<OpFoldResult> bound) {
    return bound ? getConstantIntValue(*bound) : std::nullopt;
  };
  std::optional<int64_t> first = getConstant(loop.getSingleLowerBound()),
                         end = getConstant(loop.getSingleUpperBound()),
                         step = getConstant(loop.getSingleStep());
  return first && end && step &&
         1.0 * *end - *first <= 1.0 * *step * kMostUnrolledTrips;
}

/// Whether `values` are constants in each copy of a fully unrolled loop nest.
static bool unrollToConstants(SetVector<Value> values) {
  for (size_t next = 0; next < values.size(); ++next) {
    Operation *op = values[next].getDefiningOp();
    if (!op && !isUnrollableCounter(values[next]))
      return false;
    if (!op || op->hasTrait<OpTrait::ConstantLike>())
      continue;
    if (!op->getNumOperands() || op->getNumRegions() || !isMemoryEffectFree(op))
      return false;
    values.insert_range(op->getOperands());
  }
  return true;
}

namespace {
class Reviewer {
public:
  // One stand-in is a multiple of any tile, and the other a prime.
  Reviewer(Operation *kernel, BlockSize block)
      : kernel(kernel), patterns{{kernel, block, 1024}, {kernel, block, 1021}} {
  }

  void review(Operation *op, const ElementAccess &access);

private:
  void reviewPrivate(Operation *op, const ElementAccess &access);
  void reviewConstant(Operation *op, ArrayRef<WarpRequest> requests);
  void reviewShared(Operation *op, ArrayRef<WarpRequest> requests);
  void reviewGlobal(Operation *op, ArrayRef<WarpRequest> requests);

  Operation *kernel;
  WarpPattern patterns[2];
  DenseSet<Value> localArrays;
};
} // namespace

void Reviewer::reviewPrivate(Operation *op, const ElementAccess &access) {
  SetVector<Value> indices(llvm::from_range, access.operands);
  Value array = access.memref;
  for (; auto view = array.getDefiningOp<ViewLikeOpInterface>();
       array = view.getViewSource())
    indices.insert_range(view->getOperands().drop_front());
  if (unrollToConstants(std::move(indices)) ||
      !localArrays.insert(array).second)
    return;
  InFlightDiagnostic remark = emitRemark(op->getLoc());
  remark << "[local-array] this index is not a constant even in unrolled "
            "loops, so "
         << array.getType() << " lies in local memory instead of registers";
  remark.attachNote(array.getLoc())
      << "index the array with constants, or move it to shared memory";
}

static int64_t getLeast(ArrayRef<WarpRequest> requests,
                        int64_t (WarpRequest::*count)() const) {
  return std::min((requests.front().*count)(), (requests.back().*count)());
}

void Reviewer::reviewConstant(Operation *op, ArrayRef<WarpRequest> requests) {
  std::string addresses = "addresses that depend on each thread's data";
  if (!requests.empty()) {
    int64_t count = getLeast(requests, &WarpRequest::countAddresses);
    if (count < 2)
      return;
    addresses = std::to_string(count) + " addresses";
  }
  emitRemark(op->getLoc())
      << "[divergent-constant] a warp reads constant memory at " << addresses
      << ", which are served one by one; keep this table in global memory";
}

void Reviewer::reviewShared(Operation *op, ArrayRef<WarpRequest> requests) {
  if (int64_t ways = getLeast(requests, &WarpRequest::countBankWays); ways > 1)
    emitRemark(op->getLoc())
        << "[bank-conflict] a warp wants " << ways
        << " words from one bank of shared memory, which takes as many passes; "
           "pad the buffer's rows, or swizzle the index";
}

void Reviewer::reviewGlobal(Operation *op, ArrayRef<WarpRequest> requests) {
  int64_t moved = getLeast(requests, &WarpRequest::countSectors);
  int64_t needed = getLeast(requests, &WarpRequest::countLeastSectors);
  // One sector more only means that the run of bytes is not aligned.
  if (moved >= 2 * needed && moved > needed + 1)
    emitRemark(op->getLoc())
        << "[strided-access] a warp moves " << moved
        << " sectors of 32 bytes where " << needed
        << " would do; let neighbouring threads access neighbouring elements, "
           "or go through a shared tile";
}

void Reviewer::review(Operation *op, const ElementAccess &access) {
  Value buffer = getUnderlyingBuffer(access.memref);
  if (isPrivate(buffer, kernel))
    return reviewPrivate(op, access);
  SmallVector<WarpRequest, 2> requests;
  for (const WarpPattern &pattern : patterns)
    if (std::optional<WarpRequest> request = pattern.getRequest(op, access))
      requests.push_back(std::move(*request));

  Attribute space = cast<BaseMemRefType>(buffer.getType()).getMemorySpace();
  if (isConstantSpace(space))
    reviewConstant(op, requests);
  else if (!requests.empty() && isSharedSpace(space))
    reviewShared(op, requests);
  else if (!requests.empty())
    reviewGlobal(op, requests);
}

static void reviewKernel(Operation *kernel, BlockSize block) {
  Reviewer reviewer(kernel, block);
  kernel->walk([&](Operation *op) {
    if (std::optional<ElementAccess> access = ElementAccess::get(op))
      reviewer.review(op, *access);
  });
}

namespace {
struct ReviewKernelsPass
    : memplan::impl::ReviewKernelsPassBase<ReviewKernelsPass> {
  void runOnOperation() override {
    SymbolTableCollection symbols;
    DenseMap<Operation *, BlockSize> launched;
    getOperation().walk([&](gpu::LaunchFuncOp launch) {
      launched.try_emplace(
          symbols.lookupNearestSymbolFrom(launch, launch.getKernel()),
          getBlockSize(launch.getBlockSizeOperandValues()));
    });
    getOperation().walk([&](Operation *op) {
      if (auto launch = dyn_cast<gpu::LaunchOp>(op))
        reviewKernel(op, getBlockSize(launch.getBlockSizeOperandValues()));
      auto function = dyn_cast<gpu::GPUFuncOp>(op);
      // A generated kernel's placement is explained in the report.
      if (!function || !function.isKernel() || op->hasAttr(kKernelAttr))
        return;
      BlockSize block = launched.lookup_or(op, kUsualBlockSize);
      if (std::optional<ArrayRef<int32_t>> known = function.getKnownBlockSize())
        block = getBlockSize(getAsIndexOpFoldResult(
            &getContext(), llvm::to_vector_of<int64_t>(*known)));
      reviewKernel(op, block);
      ++numKernels;
    });
    markAllAnalysesPreserved();
  }
};
} // namespace
