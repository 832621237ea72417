//===- LoopBuilder.cpp - A stream as a rolled loop ------------------------===//
//
// Every tile has a static shape. A member's first and last tiles may be short,
// so it has up to three versions, each for its own trips. Neighbours that have
// the same trips form a *phase*, and share the branches that choose a version.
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

/// A view of a band, and the element of its period that it starts at in the
/// first trip of a version.
struct Storage {
  Value view;
  int64_t begin = 0;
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
  Value getRows(Value buffer, size_t band, OpFoldResult first, int64_t count);
  Value getIndex(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }
  OpFoldResult getMoving(int64_t first, int64_t rate, int64_t firstTrip,
                         int64_t lastTrip);
  void openWindows(const Phase &phase);
  void closeWindows(const Phase &phase);
  void buildPhase(const Phase &phase);
  void buildVersion(const Phase &phase, int64_t firstTrip, int64_t lastTrip);
  DenseMap<size_t, Storage> findStorage(const Phase &phase, int64_t firstTrip,
                                        int64_t lastTrip);
  Operation *buildTile(size_t number, Tile tile, OpFoldResult first,
                       const DenseMap<size_t, Storage> &storage);
  void buildNestedGroups(const Phase &phase, ArrayRef<Operation *> tiles,
                         int64_t trip);

  BlockSteps &blockSteps;
  const Stream &stream;
  const Timing &timing;
  ArrayRef<Member> members;
  ArrayRef<NestedGroup> nested;
  ImplicitLocOpBuilder builder;
  Value trip;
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
  shape[touch.dim] = elements / touch.rowElements;
  IntervalOp whole = source.buffer->getPlainInterval();
  Value buffer = builder.clone(*whole)->getResult(0);
  buffer.setType(whole.getType().clone(shape));
  return buffer;
}

/// `count` elements of each period of `buffer`, from `first`.
Value LoopBuilder::getRows(Value buffer, size_t band, OpFoldResult first,
                           int64_t count) {
  const Band &source = stream.getBands()[band];
  int64_t periods =
      cast<MemRefType>(source.buffer->root.getType()).getNumElements() /
      source.example->second.period;
  int64_t length =
      cast<MemRefType>(buffer.getType()).getNumElements() / periods;
  SmallVector<int64_t, 2> shape = {periods, length};
  SmallVector<OpFoldResult> offsets = {builder.getIndexAttr(0), first};
  SmallVector<OpFoldResult> sizes =
      getAsIndexOpFoldResult(builder.getContext(), {periods, count});
  SmallVector<OpFoldResult> steps(2, builder.getIndexAttr(1));
  size_t skipped = periods == 1;
  buffer = createReshape(builder, buffer, ArrayRef(shape).drop_front(skipped));
  if (count == length)
    return buffer;
  return memref::SubViewOp::create(
      builder, buffer, ArrayRef(offsets).drop_front(skipped),
      ArrayRef(sizes).drop_front(skipped), ArrayRef(steps).drop_front(skipped));
}

/// What is `first` in a version's first trip, and grows by `rate` in each.
OpFoldResult LoopBuilder::getMoving(int64_t first, int64_t rate,
                                    int64_t firstTrip, int64_t lastTrip) {
  if (firstTrip == lastTrip)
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
                             getRows(windows[number], number,
                                     builder.getIndexAttr(0),
                                     window.getCarried()));
  }
}

void LoopBuilder::closeWindows(const Phase &phase) {
  for (auto [number, band, window] :
       llvm::enumerate(stream.getBands(), timing.windows))
    if (carried[number] &&
        band.buffer->getLast() >= members[phase.front()].position &&
        band.buffer->getLast() <= members[phase.back()].position)
      memref::CopyOp::create(builder,
                             getRows(windows[number], number,
                                     builder.getIndexAttr(window.rate),
                                     window.getCarried()),
                             carried[number]);
}

/// One view of each band that is written, which all tiles of the version share.
DenseMap<size_t, Storage> LoopBuilder::findStorage(const Phase &phase,
                                                   int64_t firstTrip,
                                                   int64_t lastTrip) {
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
      storage[number] = {
          getRows(band.buffer->root, number,
                  getMoving(begin, window.rate, firstTrip, lastTrip), count),
          begin};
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
                          Value first) {
  SmallVector<OpFoldResult> offsets, sizes;
  for (auto [subscript, extent] :
       llvm::zip(operand.subscripts, operand.getType().getShape())) {
    int64_t factor = subscript.factors[loop];
    offsets.push_back(getAsOpFoldResult(builder.createOrFold<arith::MulIOp>(
        first, arith::ConstantIndexOp::create(builder, factor))));
    sizes.push_back(builder.getIndexAttr(
        factor ? subscript.getMax(nest.ranges) + 1 : extent));
  }
  return memref::SubViewOp::create(
      builder, operand.value, offsets, sizes,
      SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(1)));
}

Operation *LoopBuilder::buildTile(size_t number, Tile tile, OpFoldResult start,
                                  const DenseMap<size_t, Storage> &storage) {
  const Member &member = members[number];
  const Nest &whole = *blockSteps[member.position].nest;
  Value first =
      getValueOrCreateConstantIndexOp(builder, builder.getLoc(), start);
  Operation *model = cloneWithFirstIndex(builder, whole, member.loop, first);
  Nest nest = *Nest::of(model);
  nest.ranges[member.loop] = tile.count;
  for (auto [index, operand] : llvm::enumerate(nest.getOperands())) {
    const Touch *touch = llvm::find_if(member.touches, [&](const Touch &it) {
      return it.footprint->operand == index && storage.contains(it.band);
    });
    if (touch == member.touches.end()) {
      if (llvm::any_of(operand.subscripts,
                       [&](auto &it) { return it.factors[member.loop]; }))
        operand.value =
            sliceOperand(builder, nest, operand, member.loop, first);
      continue;
    }
    auto [view, begin] = storage.at(touch->band);
    SmallVector<int64_t> shape = touch->footprint->shape;
    shape[touch->dim] = 1;
    shape[touch->dim] = cast<MemRefType>(view.getType()).getNumElements() /
                        llvm::product_of(shape);
    operand.value = createReshape(builder, view, shape);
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
  nest.restrictLoop(member.loop, 0, tile.count);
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
  DenseMap<size_t, Storage> storage = findStorage(phase, firstTrip, lastTrip);
  SmallVector<Operation *> tiles;
  for (size_t number : phase) {
    Tile tile = getTile(number, firstTrip);
    OpFoldResult first =
        getMoving(tile.first, timing.paces[number].rate, firstTrip, lastTrip);
    tiles.push_back(buildTile(number, tile, first, storage));
  }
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
    carried[number] =
        getRows(rows, number, builder.getIndexAttr(0), window.getCarried());
  }
  auto loop = scf::ForOp::create(builder, getIndex(0),
                                 getIndex(timing.countTrips()), getIndex(1));
  kStreamAttr.set(loop,
                  StreamAttr::get(builder.getContext(), id, members.size(),
                                  timing.paces.front().rate,
                                  timing.countTrips(), carriedBytes));
  trip = loop.getInductionVar();
  builder.setInsertionPointToStart(loop.getBody());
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
