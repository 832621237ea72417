//===- Join.cpp - Several kernels in one launch ---------------------------===//

#include "Backend/CUDA/Tile/Join.h"

#include "Analysis/Calls.h"
#include "Analysis/Lifetimes.h"
#include "Analysis/Memory/Aliases.h"
#include "Backend/CUDA/Tile/Emit/DeviceBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// How many launches one may pass, and how many kernels one launch may have.
static constexpr size_t kMostPassed = 12, kMostParts = 12;
static constexpr double kMostAddedBytes = 384 << 10;
/// Older chips take 4 KiB of parameters.
static constexpr size_t kMostOperands = 48;

namespace {
struct Part {
  mutable gpu::LaunchFuncOp launch;
  mutable gpu::GPUFuncOp kernel;
  /// Zero, if it can share no launch.
  int64_t blocks = 0, threads = 0;
  /// Whether its threads meet at barriers, so that its block's size is fixed.
  bool cooperates = false;
  /// The intervals that it uses, but for those that lie over others.
  SetVector<Value> roots = {};

  bool isSmall() const { return blocks <= 2 * kMultiprocessors; }
  bool writes(size_t operand) const {
    return kAccessAttr.get(kernel, operand) != "read";
  }
};

struct Launch {
  SmallVector<Part, 1> parts;
  /// Of its first part, on the function's timeline.
  int64_t step;
};

class Joiner {
public:
  Joiner(Program &program, FunctionOpInterface function, int64_t capacity);
  void joinIn(Block &block);

private:
  Part describe(gpu::LaunchFuncOp launch);
  void place(const Part &part, std::vector<Launch> &launches);
  void emit(MutableArrayRef<Part> parts);

  Program &program;
  SymbolTableCollection symbols;
  DenseMap<Operation *, int64_t> steps;
  /// The life and the bytes of each root. A life grows as its users move up.
  DenseMap<Value, std::pair<Steps, int64_t>> storage;
  std::vector<double> live;
  double allowedBytes;
};
} // namespace

Joiner::Joiner(Program &program, FunctionOpInterface function, int64_t capacity)
    : program(program) {
  Calls calls(function->getParentOp());
  Lifetimes lifetimes(function, calls);
  function.walk([&](IntervalOp interval) {
    auto &[life, bytes] = storage[getBase(interval).root];
    life.cover(lifetimes.get(interval).getHull());
    bytes = std::max(bytes, interval.getRequest().size.valueOr(0));
  });
  live.resize(lifetimes.getTimeline().get(function).end + 1);
  for (auto [life, bytes] : llvm::make_second_range(storage))
    if (life.begin < life.end) {
      live[life.begin] += bytes;
      live[life.end] -= bytes;
    }
  double running = 0, peak = 0;
  for (double &bytes : live)
    peak = std::max(peak, bytes = running += bytes);
  allowedBytes = std::max(
      peak,
      std::min<double>(peak + std::min(peak / 8, kMostAddedBytes), capacity));
  function.walk([&](gpu::LaunchFuncOp launch) {
    steps[launch] = lifetimes.getTimeline().get(launch).begin;
  });
}

Part Joiner::describe(gpu::LaunchFuncOp launch) {
  Part part{launch, symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(
                        launch, launch.getKernel())};
  if (!part.kernel || !kKernelAttr.get(part.kernel) ||
      llvm::any_of(launch.getKernelOperands(), [](Value operand) {
        return isa_and_present<TensorMapOp, TextureOp>(operand.getDefiningOp());
      })) {
    part.kernel = nullptr;
    return part;
  }
  part.blocks = getConstantIntValue(launch.getGridSizeX()).value_or(0);
  part.threads = *getConstantIntValue(launch.getBlockSizeX());
  part.cooperates = part.kernel
                        .walk([](Operation *op) {
                          return isa<gpu::BarrierOp, LocalOp>(op)
                                     ? WalkResult::interrupt()
                                     : WalkResult::advance();
                        })
                        .wasInterrupted();
  for (Value operand : launch.getKernelOperands())
    if (isa<MemRefType>(operand.getType()))
      if (Value root = getBase(getViewRoot(operand)).root;
          storage.contains(root))
        part.roots.insert(root);
  return part;
}

/// Whether two views are of slices of one memref that cannot meet.
static bool areDisjointSlices(Value lhs, Value rhs) {
  auto getSlice = [](Value view) {
    while (isa_and_present<memref::CollapseShapeOp, memref::ExpandShapeOp>(
        view.getDefiningOp()))
      view = view.getDefiningOp()->getOperand(0);
    return view.getDefiningOp<memref::SubViewOp>();
  };
  memref::SubViewOp left = getSlice(lhs), right = getSlice(rhs);
  auto areSame = [](TypedValue<MemRefType> one, TypedValue<MemRefType> other) {
    return one == other || (one.getType() == other.getType() &&
                            one.getType().hasStaticShape() &&
                            one.getType().getLayout().isIdentity() &&
                            getBase(one) == getBase(other));
  };
  if (!left || !right || !areSame(left.getSource(), right.getSource()) ||
      !left.hasUnitStride() || !right.hasUnitStride())
    return false;
  auto endsBefore = [](memref::SubViewOp first, memref::SubViewOp second) {
    return llvm::any_of(
        llvm::zip(first.getStaticOffsets(), first.getStaticSizes(),
                  second.getStaticOffsets()),
        [](auto dim) {
          auto [offset, size, other] = dim;
          return offset >= 0 && size >= 0 && offset + size <= other;
        });
  };
  return endsBefore(left, right) || endsBefore(right, left);
}

static bool conflict(const Part &lhs, const Part &rhs) {
  for (auto [left, one] : llvm::enumerate(lhs.launch.getKernelOperands()))
    for (auto [right, other] : llvm::enumerate(rhs.launch.getKernelOperands()))
      if (isa<MemRefType>(one.getType()) && isa<MemRefType>(other.getType()) &&
          (lhs.writes(left) || rhs.writes(right)) && mayAlias(one, other) &&
          !areDisjointSlices(one, other))
        return true;
  return false;
}

/// Every block gets the registers and shared memory of the greediest part, so a
/// large map must not join such a one.
static bool canShare(const Part &lhs, const Part &rhs) {
  if (!lhs.blocks || !rhs.blocks || (!lhs.isSmall() && !rhs.isSmall()))
    return false;
  if (rhs.cooperates && !lhs.cooperates)
    return canShare(rhs, lhs);
  if (!lhs.cooperates)
    return lhs.threads == rhs.threads ||
           (lhs.threads < rhs.threads ? lhs : rhs).isSmall();
  if (!rhs.cooperates)
    return rhs.isSmall() && rhs.threads <= lhs.threads;
  // A spill is answered by the name of one part.
  return lhs.threads == rhs.threads &&
         kKernelAttr.get(lhs.kernel).get("family") ==
             kKernelAttr.get(rhs.kernel).get("family") &&
         (lhs.kernel == rhs.kernel || !kCanShrinkAttr.isSet(lhs.kernel) ||
          !kCanShrinkAttr.isSet(rhs.kernel));
}

/// Puts `part` in the earliest of `launches` that will have it, or after them.
void Joiner::place(const Part &part, std::vector<Launch> &launches) {
  size_t chosen = launches.size();
  size_t earliest = chosen - std::min(chosen, kMostPassed);
  for (size_t index : llvm::reverse(llvm::seq(earliest, chosen))) {
    ArrayRef<Part> others = launches[index].parts;
    double bytes = live[launches[index].step];
    for (Value root : part.roots)
      if (storage[root].first.begin > launches[index].step)
        bytes += storage[root].second;
    if (bytes > allowedBytes || llvm::any_of(others, [&](const Part &it) {
          return conflict(it, part);
        }))
      break;
    size_t operands = part.launch->getNumOperands();
    for (const Part &other : others)
      operands += other.launch.getNumKernelOperands();
    if (others.size() < kMostParts && operands <= kMostOperands &&
        llvm::all_of(others,
                     [&](const Part &it) { return canShare(it, part); }))
      chosen = index;
  }
  if (chosen == launches.size())
    return launches.push_back({{part}, steps.lookup(part.launch)});
  launches[chosen].parts.push_back(part);
  for (Value root : part.roots) {
    auto &[life, bytes] = storage[root];
    for (const Launch &passed : llvm::drop_begin(launches, chosen))
      if (passed.step < life.begin)
        live[passed.step] += bytes;
    life.begin = std::min<int64_t>(life.begin, launches[chosen].step);
  }
}

/// Only ops that leave memory alone can lie between.
static void hoistDefinition(Value value, Operation *position) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != position->getBlock() ||
      op->isBeforeInBlock(position))
    return;
  for (Value operand : op->getOperands())
    hoistDefinition(operand, position);
  op->moveBefore(position);
}

/// Runs the part's body in the blocks from `first` on.
static void inlinePart(DeviceBuilder &builder, const Part &part,
                       gpu::GPUFuncOp joined, int64_t first, int64_t threads) {
  IRMapping mapping;
  for (BlockArgument argument : part.kernel.getArguments()) {
    unsigned index = joined.getNumArguments();
    (void)joined.insertArgument(
        index, argument.getType(),
        part.kernel.getArgAttrDict(argument.getArgNumber()), argument.getLoc());
    mapping.map(argument, joined.getArgument(index));
  }
  Index block =
      builder.wrap(gpu::BlockIdOp::create(builder, gpu::Dimension::x));
  Index thread =
      builder.wrap(gpu::ThreadIdOp::create(builder, gpu::Dimension::x));
  Value isOwn = builder.both(builder.isBelow(first - 1, block),
                             builder.isBelow(block, first + part.blocks));
  if (part.threads < threads)
    isOwn = builder.both(isOwn, builder.isBelow(thread, part.threads));
  builder.when(isOwn, [&] {
    // Clamped, so that range analysis knows what the condition says.
    Value own = arith::MaxSIOp::create(
        builder, builder.get((block - first).min(part.blocks - 1)),
        builder.get(0));
    Value ownThread = builder.get(thread.min(part.threads - 1));
    for (Operation &op : part.kernel.front().without_terminator())
      if (isa<gpu::BlockIdOp, gpu::ThreadIdOp>(op))
        mapping.map(op.getResult(0), isa<gpu::BlockIdOp>(op) ? own : ownThread);
      else
        builder.clone(op, mapping);
  });
}

/// The part's placements, with its arguments counted from `first`.
static void addPlacements(const Part &part, size_t first,
                          SmallVector<Attribute> &placements) {
  for (auto entry :
       kPlacementsAttr.get(part.kernel).getAsRange<PlacementAttr>()) {
    StringRef name = entry.getOperand();
    size_t number = 0;
    if (name.consume_front("argument ") && !name.getAsInteger(10, number))
      entry = PlacementAttr::get(
          entry.getContext(),
          llvm::formatv("argument {0}", first + number).str(),
          entry.getMemory(), entry.getReason());
    if (!llvm::is_contained(placements, entry))
      placements.push_back(entry);
  }
}

void Joiner::emit(MutableArrayRef<Part> parts) {
  gpu::LaunchFuncOp position = parts.front().launch;
  // The longest-running blocks should start first.
  llvm::stable_sort(parts, [](const Part &lhs, const Part &rhs) {
    return std::pair(lhs.cooperates, kCanShrinkAttr.isSet(lhs.kernel)) >
           std::pair(rhs.cooperates, kCanShrinkAttr.isSet(rhs.kernel));
  });
  gpu::GPUFuncOp leader = parts.front().kernel;
  int64_t threads = 0, blocks = 0;
  for (const Part &part : parts)
    threads = std::max(threads, part.threads);

  DeviceBuilder builder(leader.getLoc(), leader.getContext());
  OwningOpRef<gpu::GPUFuncOp> joined = gpu::GPUFuncOp::create(
      builder, leader.getName(), builder.getFunctionType({}, {}));
  joined.get()->setDiscardableAttrs(leader->getDiscardableAttrDictionary());
  joined->setName(
      llvm::formatv("{0}_and_{1}", leader.getName(), parts.size() - 1).str());
  joined->setKnownBlockSizeAttr(
      builder.getDenseI32ArrayAttr({static_cast<int32_t>(threads), 1, 1}));
  builder.setInsertionPointToEnd(&joined->front());
  SmallVector<Value> operands;
  SmallVector<Attribute> placements;
  for (const Part &part : parts) {
    inlinePart(builder, part, *joined, blocks, threads);
    addPlacements(part, operands.size(), placements);
    llvm::append_range(operands, part.launch.getKernelOperands());
    blocks += part.blocks;
  }
  gpu::ReturnOp::create(builder);
  kPlacementsAttr.set(*joined, builder.getArrayAttr(placements));

  for (Value operand : operands)
    hoistDefinition(operand, position);
  DeviceBuilder host(position.getLoc(), position);
  Value one = host.get(1);
  gpu::LaunchFuncOp::create(host, program.addKernel(std::move(joined)),
                            {host.get(blocks), one, one},
                            {host.get(threads), one, one},
                            /*dynamicSharedMemorySize=*/nullptr, operands);
  for (const Part &part : parts)
    part.launch.erase();
}

void Joiner::joinIn(Block &block) {
  std::vector<Launch> launches, done;
  for (Operation &op : block) {
    auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
    // A new slot of a carried buffer may be one that an earlier launch reads.
    auto interval = dyn_cast<IntervalOp>(op);
    if (Part part = launch ? describe(launch) : Part(); part.kernel) {
      place(part, launches);
    } else if (!leavesMemoryAlone(&op) || op.getNumRegions() > 0 ||
               (interval && interval.getSlots())) {
      llvm::append_range(done, launches);
      launches.clear();
    }
  }
  for (Launch &launch : llvm::concat<Launch>(done, launches))
    if (launch.parts.size() > 1)
      emit(launch.parts);
}

void tile::joinLaunches(Program &program, FunctionOpInterface function,
                        int64_t capacity) {
  Joiner joiner(program, function, capacity);
  SetVector<Block *> blocks;
  function.walk(
      [&](gpu::LaunchFuncOp launch) { blocks.insert(launch->getBlock()); });
  for (Block *block : blocks)
    joiner.joinIn(*block);
}
