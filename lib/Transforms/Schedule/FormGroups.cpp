//===- FormGroups.cpp - Which steps stream, and in what tiles -------------===//
//
// From every step that may end a group, a stream grows backward along each of
// that step's loops, and each length and tile gives a peak and a time. For a
// given peak, the fastest way to cover the block is then a shortest path, and
// bisection finds the lowest peak that the time allows.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Schedule/Costs.h"
#include "Transforms/Schedule/Traffic.h"
#include "Transforms/Utils/ViewBuilder.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

static constexpr int kMostSteps = 128, kMostEarlySteps = 32;
/// Unless a capacity asks for it, less than this is not worth a loop.
static constexpr int64_t kLeastPeak = 4096;

namespace {
/// A way to run the steps from `begin` up to some end.
struct Option {
  int begin;
  int64_t peak;
  double time = 0;
  /// Zero, for a step that stays as it is.
  int64_t tile = 0;
  unsigned loop = 0;
  bool nests = false, isInPlace = false;
  /// In place: the input's bytes past the output's, and the output's last step.
  int64_t kept = 0;
  int keptUntil = 0;
};

class GroupChooser {
public:
  GroupChooser(BlockSteps &blockSteps, const Aim &aim);
  bool run();

private:
  void addOptions(const Stream &stream, bool nests);
  void addLeastTraffic(const Stream &stream, bool nests);
  void addStreams(int end);
  std::vector<const Option *> findLowest();
  /// The last option of the fastest way to each step within `peak`. Empty, if
  /// the end cannot be reached in time.
  std::vector<const Option *> findFastest(int64_t peak) const;
  void apply(const Option &option, int end, int64_t &id);

  BlockSteps &blockSteps;
  Footprints footprints;
  Costs costs;
  /// With this, an option's time is its traffic, and any peak will do.
  std::optional<Traffic> traffic;
  bool hasGoal;
  /// No lower peak is looked for.
  int64_t floor;
  double allowedTime;
  /// By their ends.
  std::vector<SmallVector<Option, 0>> options;
};
} // namespace

GroupChooser::GroupChooser(BlockSteps &blockSteps, const Aim &aim)
    : blockSteps(blockSteps), footprints(findFootprints(blockSteps)),
      costs(blockSteps, footprints, aim), hasGoal(aim.goal > 0),
      floor(hasGoal ? aim.goal : kLeastPeak),
      allowedTime(hasGoal ? std::numeric_limits<double>::max()
                          : aim.extraTime * costs.getTotalTime()),
      options(blockSteps.size() + 1) {
  for (int position = 0; position < blockSteps.size(); ++position)
    if (!footprints[position])
      floor = std::max(floor, costs.getPeak(position, position + 1));
  if (aim.scratchpad) {
    traffic.emplace(blockSteps, footprints, costs, *aim.scratchpad);
    floor = aim.scratchpad->residentBytes;
    allowedTime = std::numeric_limits<double>::max();
  }
}

/// The next smaller of 1, 2, 3, 4, 6, 8, 12 and so on.
static int64_t getSmallerTile(int64_t tile) {
  int64_t power = llvm::bit_floor<uint64_t>(tile - 1);
  return power + power / 2 < tile ? power + power / 2 : power;
}

void GroupChooser::addLeastTraffic(const Stream &stream, bool nests) {
  const Member &last = stream.getMembers().front();
  Option best{.begin = stream.getBegin(),
              .time = INFINITY,
              .loop = last.loop,
              .nests = nests};
  for (int64_t tile = llvm::divideCeilSigned(last.range, 2); tile > 0;
       tile = getSmallerTile(tile))
    if (std::optional<Timing> timing = stream.getTiming(tile))
      if (std::optional<double> bytes =
              traffic->ofStream(stream, *timing, nests);
          bytes && *bytes < best.time)
        std::tie(best.time, best.tile) = std::pair(*bytes, tile);
  if (best.tile)
    options[stream.getEnd()].push_back(best);
}

void GroupChooser::addOptions(const Stream &stream, bool nests) {
  if (traffic)
    return addLeastTraffic(stream, nests);
  const Member &last = stream.getMembers().front();
  int64_t lowest = costs.getPeak(stream.getBegin(), stream.getEnd());
  int64_t tile = llvm::divideCeilSigned(last.range, 2);
  // A large tile that suits the longest input would be all of a shorter one.
  constexpr int64_t kSmallTile = 64;
  while (stream.isDynamic() && tile > kSmallTile) {
    std::optional<Timing> smaller = stream.getTiming(getSmallerTile(tile));
    if (!smaller || costs.getExtraTime(stream, *smaller, nests) >
                        kFreeTime * costs.getOwnTime(stream))
      break;
    tile = getSmallerTile(tile);
  }
  for (; tile > 0 && lowest > floor; tile = getSmallerTile(tile)) {
    std::optional<Timing> timing = stream.getTiming(tile);
    if (!timing)
      continue;
    Option option{stream.getBegin(),
                  0,
                  costs.getExtraTime(stream, *timing, nests),
                  tile,
                  last.loop,
                  nests};
    if (option.time > allowedTime)
      return;
    option.peak = costs.getPeak(stream, *timing, nests);
    if (option.peak < lowest)
      options[stream.getEnd()].push_back(option);
    if (std::optional<Overlay> overlay = stream.findReplacement(*timing);
        overlay && !costs.breaksFusion(*overlay)) {
      // The output then keeps all of the input's bytes for as long as it lives.
      option.kept = overlay->input->bytes - overlay->output->bytes;
      option.peak -= overlay->output->bytes;
      option.keptUntil = overlay->output->getLast();
      option.isInPlace = true;
      option.time += 1;
      if (option.peak < lowest)
        options[stream.getEnd()].push_back(option);
    }
    lowest = std::min(lowest, option.peak);
  }
}

void GroupChooser::addStreams(int end) {
  const Nest &last = *blockSteps[end - 1].nest;
  for (unsigned loop = 0; loop < last.ranges.size(); ++loop) {
    std::optional<Stream> stream;
    if (last.countTrips(loop) > 1)
      stream = Stream::start(blockSteps, footprints, end - 1, loop);
    while (stream && succeeded(stream->grow())) {
      int begin = stream->getBegin();
      if (end - begin > kMostSteps ||
          end - begin - std::ssize(stream->getMembers()) > kMostEarlySteps)
        break;
      // A sum's first step runs before the loop, and need not be in the group.
      if (stream->getMembers().back().position != begin ||
          !costs.isCut(begin) || !costs.keepsAttentions(*stream))
        continue;
      addOptions(*stream, false);
      if (costs.canNest(*stream))
        addOptions(*stream, true);
    }
  }
}

std::vector<const Option *> GroupChooser::findFastest(int64_t peak) const {
  std::vector<const Option *> chosen(options.size());
  std::vector<double> times(options.size(), INFINITY);
  // What the way to each step leaves live beyond its buffers, and until when.
  std::vector<std::pair<int64_t, int>> surplus(options.size());
  times.front() = 0;
  for (size_t end = 1; end < options.size(); ++end)
    for (const Option &option : options[end]) {
      auto [bytes, until] = surplus[option.begin];
      bytes = option.begin <= until ? bytes : 0;
      double time = times[option.begin] + option.time;
      if (option.peak + bytes > peak || time >= times[end])
        continue;
      times[end] = time;
      chosen[end] = &option;
      surplus[end] = {bytes + option.kept, std::max(until, option.keptUntil)};
    }
  return times.back() <= allowedTime ? chosen : std::vector<const Option *>();
}

GroupOp schedule::createGroup(ArrayRef<Operation *> ops, int64_t id,
                              Attribute schedule) {
  OpBuilder builder(ops.back());
  auto group = GroupOp::create(builder, ops.back()->getLoc(), id, schedule);
  for (Operation *op : ops)
    op->moveBefore(group.getBody()->getTerminator());
  return group;
}

void GroupChooser::apply(const Option &option, int end, int64_t &id) {
  auto getSchedule = [&](int last, unsigned loop, int64_t tile,
                         bool isInPlace) {
    return LoopScheduleAttr::get(blockSteps[last].op->getContext(), loop, tile,
                                 isInPlace);
  };
  SmallVector<Operation *> ops;
  for (int position = option.begin; position < end; ++position) {
    ops.push_back(blockSteps[position].op);
    for (const InnerStream &inner : costs.getInnerStreams()) {
      if (!option.nests || inner.end != position + 1)
        continue;
      size_t count = inner.end - inner.begin;
      GroupOp group =
          createGroup(ArrayRef(ops).take_back(count), id++,
                      getSchedule(position, inner.loop, inner.tile, false));
      ops.pop_back_n(count);
      ops.push_back(group);
    }
  }
  createGroup(ops, id++,
              getSchedule(end - 1, option.loop, option.tile, option.isInPlace));
}

/// Empty, if that is not worth a loop.
std::vector<const Option *> GroupChooser::findLowest() {
  int64_t whole = costs.getPeak(0, blockSteps.size());
  int64_t low = floor, high = whole;
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (findFastest(middle).empty())
      low = middle + 1;
    else
      high = middle;
  }
  if (hasGoal)
    return findFastest(high);
  // The last few bytes are the dearest.
  high += high / 64;
  return high > whole - whole / 8 ? std::vector<const Option *>()
                                  : findFastest(high);
}

bool GroupChooser::run() {
  if (costs.getPeak(0, blockSteps.size()) <= floor)
    return false;
  for (int end = 1; end <= blockSteps.size(); ++end) {
    options[end].push_back({end - 1, costs.getPeak(end - 1, end),
                            traffic ? traffic->ofStep(end - 1) : 0});
    if (footprints[end - 1] && costs.isCut(end) &&
        costs.getPeak(std::max(end - kMostSteps, 0), end) > floor)
      addStreams(end);
  }
  std::vector<const Option *> chosen =
      traffic ? findFastest(kMaxBytes) : findLowest();
  if (chosen.empty())
    return false;
  SmallVector<int> ends;
  for (int end = blockSteps.size(); end > 0; end = chosen[end]->begin)
    if (chosen[end]->tile)
      ends.push_back(end);
  int64_t id = GroupOp::getFreeId(
      blockSteps.getBlock().getParentOp()->getParentOfType<ModuleOp>());
  for (int end : llvm::reverse(ends))
    apply(*chosen[end], end, id);
  return !ends.empty();
}

bool schedule::formGroups(BlockSteps &blockSteps, const Aim &aim) {
  return GroupChooser(blockSteps, aim).run();
}

bool schedule::formFusedGroups(BlockSteps &blockSteps) {
  SmallVector<FusedSteps> found = findFusedSteps(blockSteps);
  Operation *parent = blockSteps.getBlock().getParentOp();
  if (found.empty() || isa<GroupOp>(parent))
    return false;
  for (const FusedSteps &fused : found) {
    SmallVector<Operation *> ops = llvm::map_to_vector(
        fused.positions, [&](int position) { return blockSteps[position].op; });
    GroupOp group =
        createGroup(ops, 0, BlockScheduleAttr::get(parent->getContext(), 0, 0));
    for (Buffer *buffer : fused.registers) {
      IntervalOp interval = buffer->getPlainInterval();
      auto builder = ImplicitLocOpBuilder::atBlockBegin(interval.getLoc(),
                                                        group.getBody());
      Value held = memref::AllocOp::create(builder, interval.getType(),
                                           interval.getDynamicSizes());
      builder.setInsertionPoint(group.getBody()->getTerminator());
      memref::DeallocOp::create(builder, held);
      if (failed(redirectAccesses(ops, interval, held)))
        llvm::report_fatal_error(
            "a linalg op refused a buffer of the same type");
    }
  }
  return true;
}
