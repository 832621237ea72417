//===- ReadPools.cpp - Placed buffers, by function and pool ---------------===//
//
// A failed plan is read too, so nothing here trusts the IR: a summary may be
// missing or corrupt, a buffer unplaced, and a size negative or overflowing.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Report/Occupancy.h"
#include "Report/Readers.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;
using Role = PlannedBuffer::Role;

namespace {
/// What the IR says about one function's use of one pool.
struct PoolUse {
  SummaryOp summary, moduleSummary;
  SmallVector<PlaceableOpInterface> buffers;
};
using PoolUses = llvm::MapVector<std::pair<Operation *, PoolOp>, PoolUse>;
} // namespace

static int64_t clampBytes(CheckedInt bytes) {
  return std::max<int64_t>(bytes.valueOr(kMaxBytes), 0);
}

static std::vector<PlannedBuffer::Stretch> readLifetime(Operation *op) {
  std::vector<PlannedBuffer::Stretch> live;
  if (auto steps = op->getAttrOfType<DenseI64ArrayAttr>("live"))
    for (int64_t index = 0; index + 1 < steps.size(); index += 2)
      if (steps[index] < steps[index + 1])
        live.push_back({steps[index], steps[index + 1]});
  return live;
}

/// Passes over fills and views, which say little about what a buffer holds.
static std::string describeFirstUser(Operation *buffer) {
  Block *block = buffer->getBlock();
  Operation *first = nullptr;
  auto rank = [](Operation *user) {
    return isa<linalg::FillOp, ViewLikeOpInterface>(user);
  };
  for (Operation *user : buffer->getUsers()) {
    if (user->getBlock() != block)
      continue;
    if (!first || rank(user) < rank(first) ||
        (rank(user) == rank(first) && user->isBeforeInBlock(first)))
      first = user;
  }
  if (auto launch = dyn_cast_if_present<gpu::LaunchFuncOp>(first))
    return launch.getKernelName().str();
  return first ? first->getName().getStringRef().str() : "";
}

static PlannedBuffer readBuffer(PlaceableOpInterface op, int64_t granule) {
  Request request = op.getRequest();
  int64_t size = clampBytes(request.size);
  PlannedBuffer buffer{.name = getBufferName(op).str(),
                       .location = formatLocation(op.getLoc()),
                       .offset = op.getOffset(),
                       .size = size,
                       .reserved =
                           clampBytes(CheckedInt(size).roundedUpTo(granule)),
                       .alignment = request.alignment,
                       .live = readLifetime(op)};
  TypeSwitch<Operation *>(op)
      .Case([&](FrameOp) { buffer.role = Role::Call; })
      .Case<ConstantOp, AppendedOp>([&](auto storage) {
        buffer.role = isa<ConstantOp>(op) ? Role::Constant : Role::Appended;
        buffer.type = debugString(storage.getType());
      })
      .Default([&](Operation *) {
        buffer.type = debugString(op->getResult(0).getType());
        buffer.firstUser = describeFirstUser(op);
      });
  return buffer;
}

static void readFigures(PoolUse &use, PlannedPool &pool) {
  if (SummaryOp summary = use.summary ? use.summary : use.moduleSummary) {
    pool.peak = clampBytes(summary.getPeak());
    pool.reservedPrefix = clampBytes(summary.getReserved().value_or(0));
    pool.optimal = summary.getOptimal();
  }
  int64_t end = 0;
  for (const PlannedBuffer &buffer : pool.buffers) {
    if (!buffer.offset)
      continue;
    int64_t top = addBytes(*buffer.offset, buffer.reserved);
    end = std::max(end, top);
    if (buffer.role == Role::Temporary || buffer.role == Role::Call)
      pool.peak = std::max(pool.peak, top);
  }
  std::optional<int64_t> bound =
      use.summary ? use.summary.getLiveBound() : std::nullopt;
  // A summary counts an earlier stage's bytes as live, and a report apart.
  pool.liveBound = bound ? clampBytes(clampBytes(*bound) - pool.reservedPrefix)
                         : findBusiest(traceLoad(pool)).bytes;
  pool.optimal |= pool.peak == pool.liveBound;
  pool.appended = clampBytes(end - pool.peak);
  if (use.summary)
    pool.appended =
        std::max(pool.appended, use.summary.getAppended().value_or(0));
}

static PlannedPool readPool(Operation *function, PoolOp op, PoolUse &use,
                            const PlanOptions &options) {
  PoolRules rules = op.getRules(options.capacity.value_or(kMaxBytes));
  PlannedPool pool{.name = op.getSymName().str(),
                   .function = SymbolTable::getSymbolName(function).str(),
                   .isLocal = op.isLocal(),
                   .base = clampBytes(rules.base),
                   .granule = std::max<int64_t>(rules.granule, 1)};
  if (rules.capacity != kMaxBytes)
    pool.capacity = rules.capacity;
  if (int64_t limit = rules.format.getEndLimit(); limit != kMaxBytes)
    pool.addressLimit = clampBytes(limit - pool.base);
  for (PlaceableOpInterface buffer : use.buffers)
    pool.buffers.push_back(readBuffer(buffer, pool.granule));
  readFigures(use, pool);
  return pool;
}

static PoolUses collectUses(func::FuncOp entry) {
  PoolUses uses;
  SymbolTableCollection tables;
  auto find = [&](Operation *from, FlatSymbolRefAttr name) {
    return lookupOutward(from, name, &tables);
  };
  entry->getParentOp()->walk([&](Operation *op) {
    if (auto buffer = dyn_cast<PlaceableOpInterface>(op)) {
      Operation *function = op->getParentOfType<FunctionOpInterface>();
      if (auto pool =
              dyn_cast_if_present<PoolOp>(find(op, buffer.getPoolAttr())))
        uses[{function ? function : entry, pool}].buffers.push_back(buffer);
    } else if (auto summary = dyn_cast<SummaryOp>(op)) {
      auto pool = dyn_cast_if_present<PoolOp>(find(op, summary.getPoolAttr()));
      FlatSymbolRefAttr name = summary.getFunctionAttr();
      if (!pool)
        return;
      if (!name)
        uses[{entry, pool}].moduleSummary = summary;
      else if (Operation *function = find(op, name))
        uses[{function, pool}].summary = summary;
    }
  });
  return uses;
}

std::vector<PlannedPool> memplan::readPools(func::FuncOp entry,
                                            const PlanOptions &options) {
  std::vector<PlannedPool> global, local, others;
  for (auto &[key, use] : collectUses(entry)) {
    auto [function, op] = key;
    PlannedPool pool = readPool(function, op, use, options);
    if (pool.peak || !pool.buffers.empty())
      (function != entry ? others
       : op.isLocal()    ? local
                         : global)
          .push_back(std::move(pool));
  }
  std::vector<PlannedPool> pools = std::move(global);
  llvm::move(local, std::back_inserter(pools));
  llvm::move(others, std::back_inserter(pools));
  return pools;
}
