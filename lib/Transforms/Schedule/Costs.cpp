//===- Costs.cpp - What running in tiles costs, and saves -----------------===//

#include "Transforms/Schedule/Costs.h"

#include "Analysis/Linalg/Attention.h"
#include "Analysis/Memory/Alignment.h"

#include <numeric>

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

/// What a cycle does.
static constexpr double kFloatProducts = 16, kIntegerProducts = 8,
                        kOperations = 4;
static constexpr double kCopiedBytes = 16, kPackedElements = 4;
/// Starting one op on a tile. A launch idles a GPU for as long as a core would
/// need for a great deal; on a CPU, a large model's tiles must suit threads.
static constexpr double kLaunchTime = 4'000'000, kLeastStartTime = 40,
                        kMostStartTime = 3000;
static constexpr double kStartsInModel = 20'000;

double schedule::estimateCycles(const Nest &nest) {
  Work work = nest.getWork();
  if (work.multiplyAdds == 0)
    return (work.operations + nest.countIterations()) / kOperations;
  bool isInteger = nest.outputs.front().getType().getElementType().isInteger();
  return work.multiplyAdds / (isInteger ? kIntegerProducts : kFloatProducts);
}

/// The bytes that a cycle reads again, if this many are read in every trip.
static double getBandwidth(double bytes) {
  return bytes <= (256 << 10) ? 64 : bytes <= (16 << 20) ? 16 : 8;
}

Costs::Costs(BlockSteps &blockSteps, const Footprints &footprints,
             const Aim &aim)
    : blockSteps(blockSteps), footprints(footprints),
      isJoined(blockSteps.size() + 1), isFused(isJoined),
      liveBefore(blockSteps.size() + 2), bornBefore(blockSteps.size() + 1),
      innerLoops(blockSteps.size()) {
  BackEnd backEnd = aim.backEnd;
  for (int position = 0; position < blockSteps.size(); ++position)
    if (blockSteps[position].nest)
      totalTime += estimateCycles(*blockSteps[position].nest);
  startTime = backEnd == BackEnd::CUDA
                  ? kLaunchTime
                  : std::clamp(totalTime / kStartsInModel, kLeastStartTime,
                               kMostStartTime);
  if (backEnd == BackEnd::CUDA)
    keepScoresInRegisters();
  keepSumsInRegisters(backEnd);
  liveBytes = blockSteps.getLiveBytes();
  for (int position = 0; position < blockSteps.size(); ++position)
    if (std::optional<Overlay> overlay = blockSteps.getOverlay(position);
        overlay && !getOverlay(position))
      liveBytes.add(position, position + 1, overlay->output->bytes);
  for (const Buffer &buffer : blockSteps.getBuffers().getAll())
    if (!buffer.uses.empty()) {
      auto [begin, end] = getSpan(buffer);
      liveBytes.add(begin, buffer.getFirst(), buffer.bytes);
      liveBytes.add(buffer.getLast() + 1, end, buffer.bytes);
      liveBefore[buffer.getFirst() + 1] += buffer.bytes;
      liveBefore[buffer.getLast() + 1] -= buffer.bytes;
      bornBefore[buffer.getFirst() + 1] += buffer.bytes;
    }
  for (std::vector<int64_t> *sums : {&liveBefore, &bornBefore})
    std::partial_sum(sums->begin(), sums->end(), sums->begin());
  findInnerStreams();
  if (aim.scratchpad)
    streamWideSums(aim.scratchpad->tileMultiple);
}

void Costs::keepSumsInRegisters(BackEnd backEnd) {
  for (const FusedSteps &fused : findFusedSteps(blockSteps)) {
    // A sum that leaves so little may have to end its stream.
    int64_t read = 0, held = 0;
    for (int position : fused.positions)
      for (const BufferEffect &effect : blockSteps[position].effects)
        (effect.writes ? held : read) =
            std::max(effect.writes ? held : read, effect.buffer->bytes);
    bool isPooling = 8 * held <= read;
    for (auto [earlier, later] :
         llvm::zip(fused.positions, llvm::drop_begin(fused.positions)))
      if (later == earlier + 1 &&
          (!isPooling || !blockSteps[later].nest->isElementwise()))
        isJoined[later] = true;
    if (backEnd == BackEnd::User || isPooling)
      continue;
    for (Buffer *buffer : fused.registers)
      blockSteps.discount(*buffer);
    for (int position : llvm::drop_begin(fused.positions))
      isFused[position] = isJoined[position];
  }
}

void Costs::keepScoresInRegisters() {
  DenseMap<Operation *, int> positions;
  for (int position = 0; position < blockSteps.size(); ++position)
    positions[blockSteps[position].op] = position;
  for (int position = 0; position < blockSteps.size(); ++position) {
    std::optional<Attention> attention = Attention::of(blockSteps[position].op);
    if (!attention)
      continue;
    SmallVector<int> &steps = attentions.emplace_back();
    for (const Stage &member : attention->members)
      steps.push_back(positions.at(member.op));
    for (int inside = steps.front() + 1; inside <= steps.back(); ++inside)
      isJoined[inside] = isFused[inside] = true;
    for (Value root : attention->internal)
      blockSteps.discount(blockSteps.getBuffers().get(root));
  }
}

bool Costs::keepsAttentions(const Stream &stream) const {
  return llvm::all_of(attentions, [&](ArrayRef<int> steps) {
    if (steps.back() < stream.getBegin() || steps.front() >= stream.getEnd())
      return true;
    size_t inLoop = llvm::count_if(stream.getMembers(), [&](const Member &it) {
      return llvm::is_contained(steps, it.position);
    });
    return inLoop == 0 || inLoop == steps.size();
  });
}

bool Costs::breaksFusion(Overlay overlay) const {
  for (int position : overlay.output->writes)
    while (isFused[position])
      if (blockSteps[--position].effects.find(overlay.input))
        return true;
  return false;
}

std::optional<Overlay> Costs::getOverlay(int position) const {
  std::optional<Overlay> overlay = blockSteps.getOverlay(position);
  return overlay && breaksFusion(*overlay) ? std::nullopt : overlay;
}

std::pair<int, int> Costs::getSpan(const Buffer &buffer) const {
  int begin = buffer.getFirst(), end = buffer.getLast() + 1;
  // Where one takes another's bytes, the two count once.
  auto isOverlaid = [&](int position) {
    std::optional<Overlay> overlay = getOverlay(position);
    return overlay && (overlay->input == &buffer || overlay->output == &buffer);
  };
  if (!isOverlaid(begin))
    while (isFused[begin])
      --begin;
  if (!isOverlaid(end - 1))
    while (isFused[end])
      ++end;
  return {begin, end};
}

/// Looks for the shortest stream that makes a window of every buffer that is
/// near `bytes` in size.
void Costs::findInnerStream(int last, unsigned loop, int64_t bytes) {
  constexpr int kMostSteps = 48;
  std::optional<Stream> stream =
      Stream::start(blockSteps, footprints, last, loop);
  auto isDone = [&] {
    return isCut(stream->getBegin()) &&
           llvm::all_of(stream->getBands(), [&](const Band &band) {
             return stream->isLocal(band) || band.buffer->bytes <= bytes / 8;
           });
  };
  int first = innerStreams.empty() ? 0 : innerStreams.back().end;
  while (stream && !isDone())
    if (stream->getBegin() <= std::max(first, last - kMostSteps) ||
        failed(stream->grow()))
      return;
  if (stream && stream->getTiming(1))
    addInnerStream(*stream, 1);
}

void Costs::addInnerStream(const Stream &stream, int64_t tile) {
  const Member &last = stream.getMembers().front();
  innerStreams.push_back({stream.getBegin(), stream.getEnd(), last.loop, tile});
  for (const Member &member : stream.getMembers())
    innerLoops[member.position] = {member.loop,
                                   llvm::divideCeilSigned(last.range, tile)};
  for (const Band &band : stream.getBands())
    if (stream.isLocal(band))
      innerWindows.insert(band.buffer);
}

/// Where no register holds them, sums that are wider than their results can
/// take a few channels at a time.
void Costs::streamWideSums(int64_t tileMultiple) {
  constexpr int64_t kMostTrips = 8, kChannels = 16;
  for (const FusedSteps &fused : findFusedSteps(blockSteps)) {
    int first = fused.positions.front(), last = fused.positions.back();
    const Nest &map = *blockSteps[last].nest;
    const NestOperand &output = map.outputs.front();
    auto isWide = [&](const Buffer *buffer) {
      return getElementSize(buffer->root.getType()) >
             getElementSize(output.getType());
    };
    auto isTaken = [&](const InnerStream &inner) {
      return inner.begin <= last && first < inner.end;
    };
    if (last - first >= std::ssize(fused.positions) || !map.isStatic() ||
        output.subscripts.empty() || llvm::none_of(fused.registers, isWide) ||
        llvm::any_of(innerStreams, isTaken))
      continue;
    std::optional<unsigned> loop = output.subscripts.back().getPlainLoop();
    std::optional<Stream> stream;
    if (loop)
      stream = Stream::start(blockSteps, footprints, last, *loop);
    while (stream && stream->getBegin() > first)
      if (failed(stream->grow()))
        stream.reset();
    if (!stream || stream->getMembers().size() != fused.positions.size())
      continue;
    int64_t tile =
        llvm::alignTo(llvm::divideCeil(map.ranges[*loop], kMostTrips),
                      std::lcm(kChannels, tileMultiple));
    if (tile < map.ranges[*loop] && stream->getTiming(tile))
      addInnerStream(*stream, tile);
  }
}

bool Costs::canNest(const Stream &stream) const {
  int begin = stream.getBegin(), end = stream.getEnd();
  bool holdsOne = false;
  for (const InnerStream &inner : innerStreams) {
    if (inner.begin >= end || begin >= inner.end)
      continue;
    if (inner.begin < begin || end < inner.end)
      return false;
    holdsOne = true;
  }
  return holdsOne && llvm::none_of(stream.getMembers(), [&](const Member &it) {
           auto [loop, trips] = innerLoops[it.position];
           return trips > 1 && loop == it.loop;
         });
}

/// A batch of products that makes little of much, as attention's last does, can
/// take one of the batch at a time.
void Costs::findInnerStreams() {
  for (int position = 0; position < blockSteps.size(); ++position) {
    const Step &step = blockSteps[position];
    if (!footprints[position] || step.nest->getWork().multiplyAdds == 0)
      continue;
    int64_t bytes = 0;
    for (const NestOperand &input : step.nest->inputs)
      if (step.nest->countElements(input) >
          4 * step.nest->countElements(step.nest->outputs.front()))
        bytes = std::max(bytes, blockSteps.getBuffers().get(input.value).bytes);
    for (unsigned loop = 0; loop < step.nest->ranges.size() && bytes > 0;
         ++loop) {
      auto varies = [&](const NestOperand &operand) {
        return operand.variesWith(loop);
      };
      if (step.nest->isReduction[loop] ||
          !llvm::all_of(step.nest->getOperands(), varies))
        continue;
      findInnerStream(position, loop, bytes);
      break;
    }
  }
}

int64_t Costs::getPeak(const Stream &stream, const Timing &timing,
                       bool nests) const {
  int begin = stream.getBegin(), end = stream.getEnd();
  int64_t whole = liveBefore[begin] + bornBefore[end] - bornBefore[begin];
  for (const Band &band : stream.getBands())
    whole -= stream.isLocal(band) ? band.buffer->bytes : 0;
  return whole + getWindowBytes(stream, timing, nests);
}

int64_t Costs::getWindowBytes(const Stream &stream, const Timing &timing,
                              bool nests) const {
  int begin = stream.getBegin(), end = stream.getEnd();
  int64_t carried = 0;
  SmallVector<int64_t, 64> changes(end - begin + 1);
  llvm::SmallDenseMap<const Buffer *, int64_t, 32> plainWindows;
  for (auto [band, window] : llvm::zip(stream.getBands(), timing.windows)) {
    if (!stream.isLocal(band))
      continue;
    const Buffer &buffer = *band.buffer;
    int64_t perElement = buffer.bytes / band.example->second.period;
    int64_t bytes = perElement * (window.end - window.begin);
    if (nests && innerWindows.contains(&buffer))
      bytes /= innerLoops[buffer.getFirst()].trips;
    carried += perElement * window.getCarried();
    auto [first, last] = getSpan(buffer);
    changes[std::max(first, begin) - begin] += bytes;
    changes[std::min(last, end) - begin] -= bytes;
    if (window.getCarried() == 0)
      plainWindows[&buffer] = bytes;
  }
  int64_t live = 0, peak = 0;
  for (int position = begin; position < end; ++position) {
    live += changes[position - begin];
    if (live <= peak)
      continue;
    std::optional<Overlay> overlay = getOverlay(position);
    peak = std::max(
        peak, live - (overlay ? std::min(plainWindows.lookup(overlay->input),
                                         plainWindows.lookup(overlay->output))
                              : 0));
  }
  return carried + peak;
}

double Costs::getOwnTime(const Stream &stream) const {
  double time = 0;
  for (const Member &member : stream.getMembers())
    time += estimateCycles(*blockSteps[member.position].nest);
  return time;
}

double Costs::getExtraTime(const Stream &stream, const Timing &timing,
                           bool nests) const {
  double perTrip = 0, reread = 0;
  for (const Member &member : stream.getMembers())
    if (!isJoined[member.position])
      perTrip += startTime * (nests ? innerLoops[member.position].trips : 1);
  for (auto [band, window] : llvm::zip(stream.getBands(), timing.windows))
    if (stream.isLocal(band) && window.getCarried() > 0)
      perTrip += 2 * (kLeastStartTime + double(band.buffer->bytes) /
                                            band.example->second.period *
                                            window.getCarried() / kCopiedBytes);
  for (const Member &member : stream.getMembers()) {
    const Nest &nest = *blockSteps[member.position].nest;
    for (const Footprint &footprint : *footprints[member.position]) {
      if (footprint.isOutput || !llvm::is_contained(nest.isReduction, true))
        continue;
      const NestOperand &input = nest.inputs[footprint.operand];
      if (input.variesWith(member.loop))
        continue;
      double elements = nest.countElements(input);
      if (footprint.buffer->kind == Buffer::Kind::Constant)
        reread += elements * getElementSize(input.getType());
      else
        perTrip += elements / kPackedElements;
    }
  }
  return (perTrip + reread / getBandwidth(reread)) * (timing.countTrips() - 1);
}
