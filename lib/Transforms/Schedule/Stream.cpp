//===- Stream.cpp - Steps that can run as one loop ------------------------===//

#include "Transforms/Schedule/Stream.h"

#include "Analysis/Memory/StandIn.h"
#include "Analysis/Memory/Views.h"
#include "Analysis/Sizes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

/// The last view on the way to `view` that still holds all of its root.
static Value getWholeView(Value view) {
  Value whole = view;
  while (isPlainView(view.getDefiningOp())) {
    bool isSlice = isa<memref::SubViewOp>(view.getDefiningOp());
    view = view.getDefiningOp()->getOperand(0);
    if (isSlice)
      whole = view;
  }
  return whole;
}

static Footprint findFootprint(const Nest &nest, const NestOperand &operand,
                               unsigned number, Buffer &buffer) {
  Footprint footprint{&buffer, number, number >= nest.inputs.size()};
  Value view = getWholeView(operand.value);
  auto whole = dyn_cast<MemRefType>(view.getType());
  if (!buffer.root || !whole)
    return footprint;
  // Undoing the views must not make a window of what was a plain subscript.
  auto countWindows = [&](ArrayRef<Subscript> subscripts) {
    return llvm::count_if(subscripts, [&](const Subscript &subscript) {
      return !subscript.isEvenlySpaced(nest.ranges);
    });
  };
  auto subscripts = nest.locate(operand, whole.getShape());
  if (subscripts &&
      countWindows(*subscripts) <= countWindows(operand.subscripts)) {
    footprint.shape.assign(whole.getShape());
    footprint.sizes = footprint.shape;
    for (auto [dim, size] : llvm::enumerate(footprint.sizes))
      if (ShapedType::isDynamic(size))
        size = std::max(getPlannedSize(view, dim).value_or(0), kStandIn);
    footprint.subscripts = std::move(*subscripts);
  }
  return footprint;
}

static bool canStream(const Step &step) {
  if (!step.nest)
    return false;
  // An assertion in a body may fail later than it would have, and no more.
  bool onlyAsserts =
      !step.nest->payload.body ||
      llvm::all_of(*step.nest->payload.body, [](Operation &op) {
        return isMemoryEffectFree(&op) || isa<memref::LoadOp, cf::AssertOp>(op);
      });
  // A loop must be dynamic just if the dimensions that it walks are.
  auto isConsistent = [&](const NestOperand &operand) {
    for (auto [dim, subscript] : llvm::enumerate(operand.subscripts))
      for (unsigned loop : subscript.getLoops())
        if (operand.getType().isDynamicDim(dim) !=
            (step.nest->ranges[loop] < 0))
          return false;
    return true;
  };
  return onlyAsserts && llvm::all_of(step.nest->getOperands(), isConsistent);
}

Footprints schedule::findFootprints(BlockSteps &blockSteps) {
  Footprints footprints(blockSteps.size());
  for (int position = 0; position < blockSteps.size(); ++position) {
    const Step &step = blockSteps[position];
    if (!canStream(step))
      continue;
    footprints[position].emplace();
    for (auto [number, operand] : llvm::enumerate(step.nest->getOperands()))
      if (operand.getType() &&
          (operand.isRead || number >= step.nest->inputs.size()))
        footprints[position]->push_back(
            findFootprint(*step.nest, operand, number,
                          blockSteps.getBuffers().get(operand.value)));
  }
  return footprints;
}

/// Nothing, unless `loop` moves along exactly one dimension.
static std::optional<Touch>
findTouch(const Nest &nest, const Footprint &footprint, unsigned loop) {
  std::optional<Touch> touch;
  int64_t stride = 1;
  for (size_t dim = footprint.shape.size(); dim-- > 0;
       stride *= footprint.sizes[dim]) {
    const Subscript &rows = footprint.subscripts[dim];
    int64_t factor = rows.factors[loop];
    if (factor == 0)
      continue;
    if (touch)
      return std::nullopt;
    Subscript others = rows;
    others.factors[loop] = 0;
    int64_t end = others.getMax(nest.ranges) + 1;
    touch = {&footprint,
             static_cast<unsigned>(dim),
             stride * footprint.sizes[dim],
             stride,
             stride * factor,
             stride * rows.constant,
             stride * end};
  }
  return touch;
}

/// Whether running a reduction's `loop` in pieces leaves each sum in its order,
/// and rounds it no more often.
static bool canSplitSum(const Nest &nest, unsigned loop) {
  for (unsigned outer = 0; outer < loop; ++outer)
    if (nest.isReduction[outer] && nest.ranges[outer] != 1)
      return false;
  return llvm::none_of(nest.outputs, [](const NestOperand &output) {
    Type element = output.getType().getElementType();
    return element.isFloat() && element.getIntOrFloatBitWidth() < 32;
  });
}

std::optional<Member> Stream::makeMember(int position, unsigned loop) const {
  const Nest &nest = *(*blockSteps)[position].nest;
  if (nest.isReduction[loop] && !canSplitSum(nest, loop))
    return std::nullopt;
  if (!members.empty() && isDynamic() != (nest.ranges[loop] < 0))
    return std::nullopt;
  Member member{position, loop,
                nest.ranges[loop] < 0 && !members.empty()
                    ? members.front().range
                    : nest.countTrips(loop)};
  for (const Footprint &footprint : *(*footprints)[position]) {
    std::optional<Touch> touch = findTouch(nest, footprint, loop);
    // Each iteration must write rows of its own.
    if (touch && footprint.isOutput &&
        (nest.isReduction[loop] || touch->end - touch->begin > touch->factor))
      return std::nullopt;
    if (touch)
      member.touches.push_back(*touch);
  }
  return member;
}

bool Stream::isDynamic() const {
  return (*blockSteps)[end - 1].nest->ranges[members.front().loop] < 0;
}

const Band *Stream::findBand(const Buffer *buffer) const {
  auto found = bandNumbers.find(buffer);
  return found == bandNumbers.end() ? nullptr : &bands[found->second];
}

bool Stream::movesWith(const Member &member, const Touch &touch,
                       const Band &band) const {
  const auto &[number, other] = *band.example;
  const Member &later = members[number];
  return touch.period == other.period &&
         __int128{touch.factor} * member.faster * later.slower ==
             __int128{other.factor} * later.faster * member.slower;
}

/// Its loop is the one that moves through a band: best one that it writes.
std::optional<Member> Stream::follow(int position) const {
  const Nest &nest = *(*blockSteps)[position].nest;
  for (const Footprint &footprint : llvm::reverse(*(*footprints)[position])) {
    const Band *band = findBand(footprint.buffer);
    if (!band || !band->example || !band->isSteady)
      continue;
    std::optional<Touch> best;
    unsigned bestLoop = 0;
    for (unsigned loop = 0; loop < nest.ranges.size(); ++loop)
      if (std::optional<Touch> touch = findTouch(nest, footprint, loop);
          touch && touch->period == band->example->second.period &&
          (!best || std::pair(!nest.isReduction[loop], touch->factor) >
                        std::pair(!nest.isReduction[bestLoop], best->factor)))
        std::tie(best, bestLoop) = std::pair(touch, loop);
    std::optional<Member> member =
        best ? makeMember(position, bestLoop) : std::nullopt;
    if (!member)
      return std::nullopt;
    const Member &later = members[band->example->first];
    std::optional<int64_t> faster =
        (CheckedInt(later.faster) * band->example->second.factor).get();
    std::optional<int64_t> slower =
        (CheckedInt(later.slower) * best->factor).get();
    if (!faster || !slower)
      return std::nullopt;
    member->faster = *faster / std::gcd(*faster, *slower);
    member->slower = *slower / std::gcd(*faster, *slower);
    return member;
  }
  return startBranch(position);
}

static Size getRange(const Nest &nest, unsigned loop, Sizes &sizes) {
  for (const NestOperand &operand : nest.getOperands())
    for (auto [dim, subscript] : llvm::enumerate(operand.subscripts))
      if (subscript.factors[loop] && nest.ranges[loop] < 0)
        return sizes.getDim(operand.value, dim);
  return nest.ranges[loop];
}

/// A branch that ends here may have the members' source: values beside keys.
std::optional<Member> Stream::startBranch(int position) const {
  const Nest &nest = *(*blockSteps)[position].nest;
  size_t loop =
      llvm::find_if(nest.ranges, [](int64_t range) { return range != 1; }) -
      nest.ranges.begin();
  Sizes sizes;
  if (loop == nest.ranges.size() ||
      llvm::any_of(*(*footprints)[position],
                   [&](const Footprint &footprint) {
                     return footprint.isOutput && findBand(footprint.buffer);
                   }) ||
      getRange(nest, loop, sizes) !=
          getRange(*(*blockSteps)[end - 1].nest, members.front().loop, sizes))
    return std::nullopt;
  return makeMember(position, loop);
}

/// The member's touches of `buffer`, if all its uses of it are touches.
static std::optional<SmallVector<const Touch *, 2>>
findTouches(const Member &member, ArrayRef<Footprint> footprints,
            const BufferEffect &effect) {
  SmallVector<const Touch *, 2> touches;
  for (const Touch &touch : member.touches)
    if (touch.footprint->buffer == effect.buffer)
      touches.push_back(&touch);
  if (effect.isIndirect ||
      std::ssize(touches) !=
          llvm::count_if(footprints, [&](const Footprint &it) {
            return it.buffer == effect.buffer;
          }))
    return std::nullopt;
  return touches;
}

bool Stream::canJoin(const Member &member) const {
  ArrayRef<Footprint> operands = *(*footprints)[member.position];
  for (const BufferEffect &effect : (*blockSteps)[member.position].effects) {
    auto early = usedEarly.find(effect.buffer);
    if (early != usedEarly.end() && (effect.writes || early->second))
      return false;
    auto touches = findTouches(member, operands, effect);
    // Its own trips must not meet in a buffer either, but for a sum.
    if (effect.writes && effect.buffer->root &&
        (touches ? !llvm::all_equal(llvm::map_range(*touches,
                                                    [](const Touch *it) {
                                                      return std::tuple(
                                                          it->period,
                                                          it->factor, it->begin,
                                                          it->end);
                                                    }))
                 : effect.isIndirect ||
                       llvm::any_of(operands, [&](const Footprint &it) {
                         return it.buffer == effect.buffer && !it.isOutput;
                       })))
      return false;
    const Band *band = findBand(effect.buffer);
    if (band && (effect.writes || band->isWritten) &&
        (!touches || !band->isSteady ||
         llvm::any_of(*touches, [&](const Touch *it) {
           return band->example && !movesWith(member, *it, *band);
         })))
      return false;
  }
  return true;
}

void Stream::add(Member member) {
  unsigned number = members.size();
  Member &added = members.emplace_back(std::move(member));
  for (const BufferEffect &effect : (*blockSteps)[added.position].effects) {
    auto [entry, isNew] = bandNumbers.try_emplace(effect.buffer, bands.size());
    Band &band =
        isNew ? bands.emplace_back(Band{effect.buffer}) : bands[entry->second];
    band.isWritten |= effect.writes;
    ++band.users;
    band.isSteady &=
        findTouches(added, *(*footprints)[added.position], effect).has_value();
    for (Touch &touch : added.touches) {
      if (touch.footprint->buffer != effect.buffer)
        continue;
      touch.band = entry->second;
      if (!band.example)
        band.example = {number, touch};
      band.isSteady &= movesWith(added, touch, band);
    }
  }
}

std::optional<Stream> Stream::start(BlockSteps &blockSteps,
                                    const Footprints &footprints, int last,
                                    unsigned loop) {
  Stream stream(blockSteps, footprints, last);
  std::optional<Member> member =
      footprints[last] ? stream.makeMember(last, loop) : std::nullopt;
  if (!member || !stream.canJoin(*member))
    return std::nullopt;
  stream.add(std::move(*member));
  return stream;
}

LogicalResult Stream::grow() {
  if (begin == 0 || !(*footprints)[begin - 1])
    return failure();
  --begin;
  if (std::optional<Member> member = follow(begin);
      member && canJoin(*member)) {
    add(std::move(*member));
    return success();
  }
  for (const BufferEffect &effect : (*blockSteps)[begin].effects)
    usedEarly[effect.buffer] |= effect.writes;
  return success();
}

bool Stream::isLocal(const Band &band) const {
  return band.buffer->isTemporary() && band.isWritten && band.isSteady &&
         band.example && band.users == band.buffer->uses.size();
}

std::optional<Timing> Stream::getTiming(int64_t tile) const {
  Timing timing;
  timing.windows.resize(bands.size());
  // How far later members reach in trip 0: all of them, and those that write.
  SmallVector<std::array<int64_t, 2>> reached(bands.size(),
                                              {INT64_MIN, INT64_MIN});
  for (const Member &member : members) {
    std::optional<int64_t> scaled = (CheckedInt(tile) * member.faster).get();
    if (!scaled || *scaled % member.slower != 0 ||
        *scaled / member.slower > (isDynamic() ? INT32_MAX : 2 * member.range))
      return std::nullopt;
    Pace pace{*scaled / member.slower, INT64_MIN};
    auto keepAhead = [&](bool ofAll) {
      for (const Touch &touch : member.touches)
        if (int64_t limit =
                reached[touch.band][!ofAll && !touch.footprint->isOutput];
            limit != INT64_MIN && bands[touch.band].isSteady)
          pace.lead = std::max(
              pace.lead,
              llvm::divideCeilSigned(
                  limit - (ofAll ? touch.end - touch.factor : touch.begin),
                  touch.factor));
    };
    keepAhead(false);
    // One that nothing waits for reads the rows that others do.
    if (pace.lead == INT64_MIN)
      keepAhead(true);
    if (pace.lead == INT64_MIN)
      pace.lead = pace.rate;
    for (const Touch &touch : member.touches) {
      int64_t end = touch.end + touch.factor * (pace.lead - 1);
      for (int64_t &limit : MutableArrayRef(reached[touch.band])
                                .take_front(1 + touch.footprint->isOutput))
        limit = std::max(limit, end);
      Window &window = timing.windows[touch.band];
      window = {std::min(window.begin,
                         touch.begin + touch.factor * (pace.lead - pace.rate)),
                std::max(window.end, end), touch.factor * pace.rate,
                std::lcm(window.unit, touch.rowElements)};
    }
    timing.firstTrip = std::min(timing.firstTrip, pace.getFirstTrip());
    timing.lastTrip = std::max(timing.lastTrip, pace.getLastTrip(member.range));
    timing.paces.push_back(pace);
  }
  for (auto [band, window] : llvm::zip(bands, timing.windows)) {
    if (!band.example)
      continue;
    if (band.isWritten && window.rate % window.unit != 0)
      return std::nullopt;
    window.begin =
        llvm::divideFloorSigned(window.begin, window.unit) * window.unit;
    window.end = llvm::divideCeilSigned(window.end, window.unit) * window.unit;
  }
  return timing;
}

/// Whether no element of `output` is written before that of `input` is dead.
bool Stream::staysBehind(const Timing &timing, unsigned output,
                         unsigned input) const {
  for (auto [writer, writing] : llvm::zip(members, timing.paces))
    for (auto [reader, reading] : llvm::zip(members, timing.paces))
      for (const Touch &written : writer.touches)
        for (const Touch &read : reader.touches) {
          if (written.band != output || !written.footprint->isOutput ||
              read.band != input)
            continue;
          bool hasRead =
              reader.position < writer.position ||
              (&reader == &writer && (*blockSteps)[reader.position]
                                         .effects.find(bands[input].buffer)
                                         ->isInStep);
          // Both fronts move evenly, so the first and the last trip tell.
          int64_t first = writing.getFirstTrip();
          int64_t last = reading.getLastTrip(reader.range) - hasRead;
          for (int64_t trip : {first, last}) {
            int64_t done = std::max<int64_t>(
                reading.rate * (trip - !hasRead) + reading.lead, 0);
            if (first <= last &&
                written.end + written.factor *
                                  (writing.rate * trip + writing.lead - 1) >
                    read.begin + read.factor * done)
              return false;
          }
        }
  return true;
}

std::optional<Overlay> Stream::findReplacement(const Timing &timing) const {
  auto getType = [](const Band &band) {
    return cast<MemRefType>(band.buffer->root.getType());
  };
  auto isOutermost = [](const Touch &touch) {
    return llvm::all_of(ArrayRef(touch.footprint->shape).take_front(touch.dim),
                        [](int64_t size) { return size == 1; });
  };
  // What holds at the planned sizes must hold at all.
  auto canTake = [&](const Band &made, const Band &spent) {
    if (getType(made).hasStaticShape() && getType(spent).hasStaticShape())
      return getType(made).getElementType() == getType(spent).getElementType();
    return getType(made) == getType(spent) &&
           made.buffer->getPlainInterval().getDynamicSizes() ==
               spent.buffer->getPlainInterval().getDynamicSizes();
  };
  SmallVector<unsigned, 4> outputs, inputs;
  for (auto [number, band] : llvm::enumerate(bands)) {
    const Buffer &buffer = *band.buffer;
    if (!buffer.isTemporary() || !band.isSteady || !band.example ||
        !isOutermost(band.example->second))
      continue;
    if (!band.isWritten && buffer.getLast() < end)
      inputs.push_back(number);
    else if (band.isWritten && buffer.getFirst() >= begin &&
             buffer.getLast() >= end && !usedEarly.contains(&buffer))
      outputs.push_back(number);
  }
  std::optional<Overlay> best;
  for (unsigned output : outputs)
    for (unsigned input : inputs) {
      Buffer *made = bands[output].buffer, *spent = bands[input].buffer;
      if (made->bytes <= spent->bytes &&
          (!best || made->bytes > best->output->bytes) &&
          canTake(bands[output], bands[input]) &&
          blockSteps->getBuffers().areInOnePool(made->root, spent->root) &&
          staysBehind(timing, output, input))
        best = {made, spent};
    }
  return best;
}
