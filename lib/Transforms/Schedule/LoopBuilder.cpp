//===- LoopBuilder.cpp - A stream as a rolled loop ------------------------===//
//
// A static loop has tiles of static shapes. A member's first and last tiles may
// be short, so it has up to three versions, each for its own trips. Neighbours
// that have the same trips form a *phase*, and share the branches that choose a
// version.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Schedule/LoopBuilder.h"

#include "Dialect/ForeignOps.h"
#include "Transforms/Schedule/Schedule.h"
#include "Transforms/Utils/NestBuilder.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

namespace {
/// The iterations that a member runs in one trip.
struct Tile {
  int64_t first, count;
};

/// Where a version's tiles find a band: `count` elements of each period, which
/// in its first trip start at `begin`. Without a buffer, they are the band's
/// own.
struct Storage {
  Value buffer;
  int64_t begin = 0, count = 0;
};

class LoopBuilder {
public:
  LoopBuilder(BlockSteps &blockSteps, const Stream &stream,
              const Timing &timing, ArrayRef<NestedGroup> nested);

  void build(int64_t id);

  SmallVector<GroupOp> groups;

private:
  /// Members by number, first to last.
  using Phase = SmallVector<size_t>;

  Tile getTile(size_t number, int64_t trip) const;
  bool haveSameTrips(size_t lhs, size_t rhs) const;
  Value createBuffer(size_t band, int64_t elements);
  Value getWhole(Value buffer, const Touch &touch);
  Value getRows(Value whole, const Touch &touch, OpFoldResult first,
                int64_t count);
  Value getWindowRows(size_t band, int64_t first);
  scf::ForOp createLoop();
  Value getIndex(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }
  OpFoldResult getMoving(int64_t first, int64_t rate, int64_t firstTrip,
                         int64_t lastTrip);
  void openWindows(const Phase &phase);
  void closeWindows(const Phase &phase);
  void buildPhase(const Phase &phase);
  void buildVersion(const Phase &phase, int64_t firstTrip, int64_t lastTrip);
  DenseMap<size_t, Storage> findStorage(const Phase &phase, int64_t firstTrip);
  Operation *buildTile(size_t number, int64_t firstTrip, int64_t lastTrip,
                       const DenseMap<size_t, Storage> &storage);
  void buildNestedGroups(const Phase &phase, ArrayRef<Operation *> tiles,
                         int64_t trip);

  BlockSteps &blockSteps;
  const Stream &stream;
  const Timing &timing;
  ArrayRef<Member> members;
  ArrayRef<NestedGroup> nested;
  ImplicitLocOpBuilder builder;
  /// Along a dynamic loop, every tile has `dynamicCount` rows.
  Value trip, dynamicCount;
  /// For each band, its window if that outlasts a phase, and its carried rows.
  SmallVector<Value> windows, carried;
};
} // namespace

LoopBuilder::LoopBuilder(BlockSteps &blockSteps, const Stream &stream,
                         const Timing &timing, ArrayRef<NestedGroup> nested)
    : blockSteps(blockSteps), stream(stream), timing(timing),
      members(stream.getMembers()), nested(nested),
      builder(blockSteps[stream.getEnd() - 1].op->getLoc(),
              blockSteps[stream.getEnd() - 1].op),
      windows(stream.getBands().size()), carried(windows) {}

Tile LoopBuilder::getTile(size_t number, int64_t at) const {
  const Pace &pace = timing.paces[number];
  if (dynamicCount)
    return {pace.rate * at, pace.rate};
  int64_t end = pace.rate * at + pace.lead;
  int64_t first = std::max<int64_t>(end - pace.rate, 0);
  return {first, std::min(end, members[number].range) - first};
}

bool LoopBuilder::haveSameTrips(size_t lhs, size_t rhs) const {
  const Pace &left = timing.paces[lhs], &right = timing.paces[rhs];
  return left.lead * right.rate == right.lead * left.rate &&
         members[lhs].range * right.rate == members[rhs].range * left.rate;
}

/// An interval like the band's, with that many elements in each period.
Value LoopBuilder::createBuffer(size_t band, int64_t elements) {
  const Band &source = stream.getBands()[band];
  const Touch &touch = source.example->second;
  SmallVector<int64_t> shape = touch.footprint->shape;
  int64_t rows = elements / touch.rowElements;
  if (!dynamicCount)
    shape[touch.dim] = rows;
  IntervalOp buffer =
      cloneWithShape(builder, source.buffer->getPlainInterval(), shape);
  if (dynamicCount) {
    SmallVector<int64_t> bounds(*buffer.getBounds());
    bounds[touch.dim] =
        std::min(rows, buffer.getExtents() ? kMaxBytes : bounds[touch.dim]);
    buffer.setBounds(ArrayRef(bounds));
    buffer
        .getDynamicSizesMutable()[buffer.getType().getDynamicDimIndex(
            touch.dim)]
        .set(dynamicCount);
  }
  return buffer;
}

/// A band's buffer or window, in the shape that `touch` sees it in.
Value LoopBuilder::getWhole(Value buffer, const Touch &touch) {
  auto countStatic = [](ArrayRef<int64_t> shape) {
    int64_t count = 1;
    for (int64_t size : shape)
      count *= ShapedType::isStatic(size) ? size : 1;
    return count;
  };
  SmallVector<int64_t> shape = touch.footprint->shape;
  if (!dynamicCount) {
    shape[touch.dim] = 1;
    shape[touch.dim] =
        countStatic(cast<MemRefType>(buffer.getType()).getShape()) /
        countStatic(shape);
  }
  return createReshape(builder, buffer, shape);
}

/// `count` rows of that, from `first`.
Value LoopBuilder::getRows(Value whole, const Touch &touch, OpFoldResult first,
                           int64_t count) {
  size_t rank = touch.footprint->shape.size();
  SmallVector<OpFoldResult> offsets(rank, builder.getIndexAttr(0)), sizes;
  for (size_t dim : llvm::seq(rank))
    sizes.push_back(dim != touch.dim ? createSize(builder, whole, dim)
                    : dynamicCount   ? OpFoldResult(dynamicCount)
                                     : builder.getIndexAttr(count));
  offsets[touch.dim] = first;
  return memref::SubViewOp::create(
      builder, whole, offsets, sizes,
      SmallVector<OpFoldResult>(rank, builder.getIndexAttr(1)));
}

/// As many rows of a band's window as are carried, from element `first`.
Value LoopBuilder::getWindowRows(size_t band, int64_t first) {
  const Touch &touch = stream.getBands()[band].example->second;
  return getRows(windows[band], touch,
                 builder.getIndexAttr(first / touch.rowElements),
                 timing.windows[band].getCarried() / touch.rowElements);
}

/// What is `first` in a version's first trip, and grows by `rate` in each.
OpFoldResult LoopBuilder::getMoving(int64_t first, int64_t rate,
                                    int64_t firstTrip, int64_t lastTrip) {
  if (firstTrip == lastTrip && !dynamicCount)
    return builder.getIndexAttr(first);
  Value scaled = builder.createOrFold<arith::MulIOp>(trip, getIndex(rate));
  return builder.createOrFold<arith::AddIOp>(
      scaled, getIndex(first - rate * (firstTrip - timing.firstTrip)));
}

void LoopBuilder::openWindows(const Phase &phase) {
  int first = members[phase.front()].position,
      last = members[phase.back()].position;
  for (auto [number, band, window] :
       llvm::enumerate(stream.getBands(), timing.windows)) {
    if (!stream.isLocal(band) || band.buffer->getFirst() < first ||
        band.buffer->getFirst() > last ||
        (band.buffer->getLast() <= last && !carried[number]))
      continue;
    windows[number] = createBuffer(number, window.end - window.begin);
    if (carried[number])
      memref::CopyOp::create(builder, carried[number],
                             getWindowRows(number, 0));
  }
}

void LoopBuilder::closeWindows(const Phase &phase) {
  for (auto [number, band, window] :
       llvm::enumerate(stream.getBands(), timing.windows))
    if (carried[number] &&
        band.buffer->getLast() >= members[phase.front()].position &&
        band.buffer->getLast() <= members[phase.back()].position)
      memref::CopyOp::create(builder, getWindowRows(number, window.rate),
                             carried[number]);
}

/// For each band that is written.
DenseMap<size_t, Storage> LoopBuilder::findStorage(const Phase &phase,
                                                   int64_t firstTrip) {
  llvm::MapVector<size_t, std::pair<int64_t, int64_t>> reached;
  for (size_t number : phase) {
    auto [first, count] = getTile(number, firstTrip);
    for (const Touch &touch : members[number].touches) {
      auto &[begin, end] =
          reached.try_emplace(touch.band, INT64_MAX, 0).first->second;
      begin = std::min(begin, touch.begin + touch.factor * first);
      end = std::max(end, touch.end + touch.factor * (first + count - 1));
    }
  }
  DenseMap<size_t, Storage> storage;
  for (auto [number, span] : reached) {
    const Band &band = stream.getBands()[number];
    const Window &window = timing.windows[number];
    if (!band.isWritten || !band.isSteady)
      continue;
    int64_t begin = span.first / window.unit * window.unit;
    int64_t count =
        llvm::divideCeilSigned(span.second, window.unit) * window.unit - begin;
    if (windows[number])
      storage[number] = {windows[number],
                         window.begin + window.rate * firstTrip};
    else if (stream.isLocal(band))
      storage[number] = {createBuffer(number, count), begin};
    else
      storage[number] = {nullptr, begin, count};
  }
  return storage;
}

/// A copy of `op` whose body counts the iterations of `loop` from `first`.
static Operation *cloneWithFirstIndex(OpBuilder &builder, const Nest &nest,
                                      unsigned loop, Value first) {
  Operation *copy = builder.clone(*nest.op);
  copy->walk([&](linalg::IndexOp index) {
    int64_t factor = nest.payload.indices[index.getDim()].factors[loop];
    if (factor == 0)
      return;
    ImplicitLocOpBuilder inside(index.getLoc(), index->getNextNode());
    Value shift = inside.createOrFold<arith::MulIOp>(
        first, arith::ConstantIndexOp::create(inside, factor));
    auto sum = arith::AddIOp::create(inside, index, shift);
    index.getResult().replaceAllUsesExcept(sum, sum);
  });
  return copy;
}

/// The part of `operand` that a tile reaches, if `loop` starts at `first`.
static Value sliceOperand(ImplicitLocOpBuilder &builder, const Nest &nest,
                          const NestOperand &operand, unsigned loop,
                          Value first, Value dynamicCount) {
  SmallVector<OpFoldResult> offsets, sizes;
  for (auto [dim, subscript] : llvm::enumerate(operand.subscripts)) {
    int64_t factor = subscript.factors[loop];
    offsets.push_back(getAsOpFoldResult(builder.createOrFold<arith::MulIOp>(
        first, arith::ConstantIndexOp::create(builder, factor))));
    sizes.push_back(!factor        ? createSize(builder, operand.value, dim)
                    : dynamicCount ? OpFoldResult(dynamicCount)
                                   : builder.getIndexAttr(
                                         subscript.getMax(nest.ranges) + 1));
  }
  return memref::SubViewOp::create(
      builder, operand.value, offsets, sizes,
      SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(1)));
}

Operation *LoopBuilder::buildTile(size_t number, int64_t firstTrip,
                                  int64_t lastTrip,
                                  const DenseMap<size_t, Storage> &storage) {
  const Member &member = members[number];
  const Nest &whole = *blockSteps[member.position].nest;
  Tile tile = getTile(number, firstTrip);
  Value first = getValueOrCreateConstantIndexOp(
      builder, builder.getLoc(),
      getMoving(tile.first, timing.paces[number].rate, firstTrip, lastTrip));
  Operation *model = cloneWithFirstIndex(builder, whole, member.loop, first);
  Nest nest = *Nest::of(model);
  if (!dynamicCount)
    nest.ranges[member.loop] = tile.count;
  for (auto [index, operand] : llvm::enumerate(nest.getOperands())) {
    const Touch *touch = llvm::find_if(member.touches, [&](const Touch &it) {
      return it.footprint->operand == index && storage.contains(it.band);
    });
    if (touch == member.touches.end()) {
      if (operand.variesWith(member.loop))
        operand.value = sliceOperand(builder, nest, operand, member.loop, first,
                                     dynamicCount);
      continue;
    }
    auto [buffer, begin, count] = storage.at(touch->band);
    int64_t row = touch->rowElements;
    operand.value =
        getWhole(buffer ? buffer : touch->footprint->buffer->root, *touch);
    if (!buffer)
      operand.value =
          getRows(operand.value, *touch,
                  getMoving(begin / row, timing.windows[touch->band].rate / row,
                            firstTrip, lastTrip),
                  count / row);
    operand.subscripts = touch->footprint->subscripts;
    operand.subscripts[touch->dim].constant +=
        (touch->factor * tile.first - begin) / touch->rowElements;
  }
  // An input that only gives a range may be a band. The tile gets its own.
  if (isa<linalg::GenericOp>(model) && !hasForeignAttributes(model)) {
    Nest plain = nest;
    llvm::erase_if(plain.inputs,
                   [](const NestOperand &it) { return !it.isRead; });
    if (canBuild(plain))
      nest = std::move(plain);
  }
  nest.restrictLoop(member.loop, 0, nest.ranges[member.loop]);
  Operation *built = buildNest(builder, std::move(nest));
  built->setDiscardableAttrs(llvm::filter_to_vector(
      model->getDiscardableAttrs(), [](NamedAttribute it) {
        return !it.getName().strref().starts_with("linalg.");
      }));
  model->erase();
  return built;
}

void LoopBuilder::buildNestedGroups(const Phase &phase,
                                    ArrayRef<Operation *> tiles, int64_t at) {
  SmallVector<Operation *> outermost(tiles);
  for (const NestedGroup &inner : nested) {
    llvm::SetVector<Operation *> ops;
    std::optional<size_t> last;
    for (auto [index, number] : llvm::enumerate(phase))
      if (members[number].position >= inner.begin &&
          members[number].position < inner.end) {
        ops.insert(outermost[index]);
        last = index;
      }
    if (!last)
      continue;
    // A tile that became a generic op has lost its loops of one trip.
    Attribute schedule = inner.schedule;
    const Member &member = members[phase[*last]];
    SmallVector<int64_t> ranges = blockSteps[member.position].nest->ranges;
    if (!dynamicCount)
      ranges[member.loop] = getTile(phase[*last], at).count;
    if (auto loop = dyn_cast<LoopScheduleAttr>(schedule)) {
      int64_t along = loop.getAlong();
      if (member.position + 1 != inner.end || along >= std::ssize(ranges) ||
          ranges[along] == 1)
        continue;
      if (Nest::of(tiles[*last])->ranges.size() != ranges.size())
        along -= llvm::count(ArrayRef(ranges).take_front(along), 1);
      schedule = LoopScheduleAttr::get(builder.getContext(), along,
                                       loop.getTile(), loop.getInPlace());
    }
    GroupOp group = createGroup(ops.getArrayRef(), inner.id, schedule);
    for (Operation *&op : outermost)
      op = ops.contains(op) ? group : op;
    groups.push_back(group);
  }
}

void LoopBuilder::buildVersion(const Phase &phase, int64_t firstTrip,
                               int64_t lastTrip) {
  OpBuilder::InsertionGuard guard(builder);
  if (firstTrip > timing.firstTrip || lastTrip < timing.lastTrip) {
    Value since = builder.createOrFold<arith::SubIOp>(
        trip, getIndex(firstTrip - timing.firstTrip));
    Value isDue = arith::CmpIOp::create(builder, arith::CmpIPredicate::ule,
                                        since, getIndex(lastTrip - firstTrip));
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, isDue, /*withElseRegion=*/false)
            .thenBlock());
  }
  DenseMap<size_t, Storage> storage = findStorage(phase, firstTrip);
  SmallVector<Operation *> tiles;
  for (size_t number : phase)
    tiles.push_back(buildTile(number, firstTrip, lastTrip, storage));
  buildNestedGroups(phase, tiles, firstTrip);
}

void LoopBuilder::buildPhase(const Phase &phase) {
  size_t number = phase.front();
  const Pace &pace = timing.paces[number];
  int64_t first = pace.getFirstTrip(),
          last = pace.getLastTrip(members[number].range);
  auto isShort = [&](int64_t at) {
    return getTile(number, at).count < pace.rate;
  };
  openWindows(phase);
  if (isShort(first)) {
    buildVersion(phase, first, first);
    ++first;
  }
  bool endsShort = first <= last && isShort(last);
  if (first <= last - endsShort)
    buildVersion(phase, first, last - endsShort);
  if (endsShort)
    buildVersion(phase, last, last);
  closeWindows(phase);
}

/// Leaves the builder in its body.
scf::ForOp LoopBuilder::createLoop() {
  const Nest &last = *blockSteps[members.front().position].nest;
  Value range, tile, trips;
  for (const NestOperand &operand : last.getOperands())
    for (auto [dim, subscript] : llvm::enumerate(operand.subscripts))
      if (stream.isDynamic() && !range &&
          subscript.factors[members.front().loop])
        range = getValueOrCreateConstantIndexOp(
            builder, builder.getLoc(), createSize(builder, operand.value, dim));
  if (range) {
    tile = getIndex(timing.paces.front().rate);
    trips = arith::CeilDivUIOp::create(builder, range, tile);
  }
  auto loop = scf::ForOp::create(builder, getIndex(0),
                                 range ? trips : getIndex(timing.countTrips()),
                                 getIndex(1));
  trip = loop.getInductionVar();
  builder.setInsertionPointToStart(loop.getBody());
  if (range)
    dynamicCount = arith::MinSIOp::create(
        builder,
        arith::SubIOp::create(builder, range,
                              arith::MulIOp::create(builder, trip, tile)),
        tile);
  return loop;
}

void LoopBuilder::build(int64_t id) {
  int64_t carriedBytes = 0;
  for (auto [number, band, window] :
       llvm::enumerate(stream.getBands(), timing.windows)) {
    if (!stream.isLocal(band) || window.getCarried() == 0)
      continue;
    Value rows = createBuffer(number, window.getCarried());
    auto interval = rows.getDefiningOp<IntervalOp>();
    interval.setLabel("carried rows");
    carriedBytes += interval.getRequest().size.valueOr(0);
    carried[number] = rows;
  }
  scf::ForOp loop = createLoop();
  kStreamAttr.set(loop,
                  StreamAttr::get(builder.getContext(), id, members.size(),
                                  timing.paces.front().rate,
                                  timing.countTrips(), carriedBytes));
  Phase phase;
  for (size_t number = members.size(); number-- > 0;) {
    phase.push_back(number);
    if (number == 0 || !haveSameTrips(number, number - 1))
      buildPhase(std::exchange(phase, {}));
  }
  for (const Member &member : members)
    blockSteps[member.position].op->erase();
}

SmallVector<GroupOp> schedule::buildLoop(BlockSteps &blockSteps,
                                         const Stream &stream,
                                         const Timing &timing, int64_t id,
                                         ArrayRef<NestedGroup> nested) {
  LoopBuilder builder(blockSteps, stream, timing, nested);
  builder.build(id);
  return builder.groups;
}
