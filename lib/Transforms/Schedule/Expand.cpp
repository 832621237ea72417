//===- Expand.cpp - From groups to loops ----------------------------------===//

#include "Analysis/Calls.h"
#include "Dialect/Diagnostics.h"
#include "Transforms/Schedule/LoopBuilder.h"
#include "Transforms/Schedule/Schedule.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "memplan/Passes/Schedule.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace memplan {
#define GEN_PASS_DEF_EXPANDPASS
#define GEN_PASS_DEF_SCHEDULEPASS
#include "memplan/Passes/Schedule.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

namespace {
/// A group whose ops have been put back in their block.
struct OpenGroup {
  Location loc;
  int64_t id;
  Attribute schedule;
  SmallVector<Operation *> ops;
  /// At any depth, inner ones first.
  std::vector<OpenGroup> nested;
};

class BlockExpander {
public:
  BlockExpander(Block &block, const Calls &calls,
                SymbolTableCollection &symbols)
      : blockSteps(block, calls, symbols, /*allowsOverlays=*/false),
        footprints(findFootprints(blockSteps)) {
    for (int position = 0; position < blockSteps.size(); ++position)
      positions[blockSteps[position].op] = position;
  }

  /// Says why not, if it cannot.
  StringRef expand(const OpenGroup &group);

  /// Pairs of a buffer and the one whose place it takes.
  SmallVector<std::pair<Value, Value>> replacements;
  llvm::SetVector<Block *> blocksWithGroups;

private:
  /// The half-open run of a group's steps.
  std::pair<int, int> findSteps(const OpenGroup &group) const;

  BlockSteps blockSteps;
  Footprints footprints;
  DenseMap<Operation *, int> positions;
};
} // namespace

static OpenGroup open(GroupOp group) {
  OpenGroup result{group.getLoc(), group.getId(), group.getSchedule()};
  for (auto inner : llvm::to_vector(group.getOps<GroupOp>())) {
    OpenGroup opened = open(inner);
    llvm::append_range(result.nested, std::exchange(opened.nested, {}));
    result.nested.push_back(std::move(opened));
  }
  llvm::append_range(result.ops, llvm::make_pointer_range(
                                     group.getBody()->without_terminator()));
  group.dissolve();
  return result;
}

std::pair<int, int> BlockExpander::findSteps(const OpenGroup &group) const {
  int begin = blockSteps.size(), end = 0;
  for (Operation *op : group.ops)
    if (auto found = positions.find(op); found != positions.end()) {
      begin = std::min(begin, found->second);
      end = std::max(end, found->second + 1);
    }
  return {begin, end};
}

StringRef BlockExpander::expand(const OpenGroup &group) {
  auto schedule = cast<LoopScheduleAttr>(group.schedule);
  auto [begin, end] = findSteps(group);
  if (begin >= end)
    return "it has no op that touches memory";
  for (int position = begin; position < end; ++position)
    if (!footprints[position])
      return "its ops must be linalg ops or copies, with linear maps";
  uint64_t loop = schedule.getAlong();
  if (loop >= blockSteps[end - 1].nest->ranges.size())
    return "its last op has no such loop";
  std::optional<Stream> stream =
      Stream::start(blockSteps, footprints, end - 1, loop);
  if (!stream)
    return "its last op would give other results in tiles along that loop";
  while (stream->getBegin() > begin)
    (void)stream->grow();
  int64_t range = stream->getMembers().front().range;
  std::optional<Timing> timing = stream->getTiming(
      stream->isDynamic() ? schedule.getTile()
                          : std::min(schedule.getTile(), range));
  if (!timing)
    return "an earlier op would have to run part of an iteration for each tile";
  if (schedule.getInPlace())
    if (std::optional<Overlay> overlay = stream->findReplacement(*timing))
      replacements.emplace_back(overlay->output->root, overlay->input->root);
  SmallVector<NestedGroup> nested;
  for (const OpenGroup &inner : group.nested) {
    auto [first, last] = findSteps(inner);
    nested.push_back({first, last, inner.id, inner.schedule});
  }
  for (GroupOp inner :
       buildLoop(blockSteps, *stream, *timing, group.id, nested))
    if (!inner->getParentOfType<GroupOp>())
      blocksWithGroups.insert(inner->getBlock());
  return {};
}

/// Makes `output` the first elements of `input`.
static void takePlace(Value output, Value input) {
  auto interval = input.getDefiningOp<IntervalOp>();
  if (failed(hoistAbove(input, output.getDefiningOp())))
    return;
  interval.setAlignment(
      commonAlignment(
          interval.getSlotRequest().alignment,
          output.getDefiningOp<IntervalOp>().getSlotRequest().alignment)
          .valueOr(1));
  ImplicitLocOpBuilder builder(output.getLoc(), interval->getNextNode());
  auto type = cast<MemRefType>(output.getType());
  if (type == input.getType())
    return output.replaceAllUsesWith(input);
  int64_t count = type.getNumElements(),
          all = interval.getType().getNumElements();
  Value view = input;
  if (count != all) {
    view = memref::SubViewOp::create(
        builder, createReshape(builder, input, all),
        ArrayRef<int64_t>(int64_t{0}), ArrayRef(count),
        ArrayRef<int64_t>(int64_t{1}));
    view = memref::CastOp::create(builder, type.clone(ArrayRef(count)), view);
  }
  output.replaceAllUsesWith(createReshape(builder, view, type.getShape()));
}

LogicalResult schedule::expandGroups(Block &block, const Calls &calls,
                                     SymbolTableCollection &symbols,
                                     bool isStrict) {
  std::vector<OpenGroup> groups;
  for (auto group : llvm::to_vector(block.getOps<GroupOp>()))
    if (!group.isFused())
      groups.push_back(open(group));
  if (groups.empty())
    return success();
  BlockExpander expander(block, calls, symbols);
  for (const OpenGroup &group : groups)
    if (StringRef why = expander.expand(group); !why.empty() && isStrict)
      return emitKind(group.loc, Kind::Unsupported)
             << "group " << group.id
             << " cannot run as its schedule says: " << why;
  for (auto [output, input] : llvm::reverse(expander.replacements))
    takePlace(output, input);
  for (Block *inner : expander.blocksWithGroups)
    if (failed(expandGroups(*inner, calls, symbols, isStrict)))
      return failure();
  return success();
}

namespace {
struct SchedulePass : memplan::impl::SchedulePassBase<SchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    Calls calls(getOperation());
    SymbolTableCollection symbols;
    SmallVector<Block *> blocks;
    getOperation().walk([&](Block *block) {
      if (!block->getOps<IntervalOp>().empty() &&
          !isa<GroupOp>(block->getParentOp()))
        blocks.push_back(block);
    });
    for (Block *block : blocks) {
      for (auto *prepare : {putKeysFirst, gatherLargeValues, gatherSums})
        if (BlockSteps steps(*block, calls, symbols, true); prepare(steps))
          eraseUnusedViews(block->getParentOp());
      BlockSteps steps(*block, calls, symbols, true);
      numBlocks += formGroups(steps, {backEnd, goal, extraTime / 100.0});
    }
  }
};

struct ExpandPass : memplan::impl::ExpandPassBase<ExpandPass> {
  using Base::Base;

  void runOnOperation() override {
    llvm::SetVector<Block *> blocks;
    getOperation().walk<WalkOrder::PreOrder>([&](GroupOp group) {
      ++numGroups;
      blocks.insert(group->getBlock());
      return WalkResult::skip();
    });
    if (blocks.empty())
      return markAllAnalysesPreserved();
    Calls calls(getOperation());
    SymbolTableCollection symbols;
    for (Block *block : blocks)
      if (failed(expandGroups(*block, calls, symbols, /*isStrict=*/true)))
        return signalPassFailure();
    if (backEnd != BackEnd::CPU)
      getOperation().walk([](GroupOp group) { group.dissolve(); });
    for (Block *block : blocks)
      eraseUnusedViews(block->getParentOp());
  }
};
} // namespace
