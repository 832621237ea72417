//===- Window.cpp - Sliding windows over a shared tile --------------------===//
//
// A block copies the part of the input that its outputs' windows cover, halo
// included, into shared memory. A thread computes several neighbouring outputs,
// so that it loads an element once for all the windows that hold it. Taps that
// the whole block reads in step come from constant memory.
//
// Each parallel loop is an axis of its own.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Memory/Alignment.h"
#include "Backend/CUDA/Tile/Kernels/Families.h"
#include "Backend/CUDA/Tile/Kernels/Team.h"

#include "Backend/CUDA/Tile/Kernels/WindowTile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// Leaves room for several blocks, so that one computes while others load.
static constexpr int64_t kWindowTileBytes = 32 << 10;
/// Windows of at most this many taps are unrolled whole; longer ones in parts.
static constexpr int64_t kUnrolledTaps = 49, kTapsPerTrip = 16;

namespace {

/// How a block covers one parallel loop.
struct WindowSide {
  int64_t threads = 1;
  int64_t perThread = 1;

  int64_t getSize() const { return threads * perThread; }
};

class WindowKernel {
public:
  explicit WindowKernel(const Job &job);

  /// Shrinks the tile until shared memory holds it. Fails if it never does.
  LogicalResult fit();
  void emit();

private:
  void chooseSides();
  WindowTile getTile() const;
  int64_t countThreads() const;
  SharedArray getArray() const;
  SharedArray getResultArray() const;
  /// The index in each dimension of the input, given one for each loop.
  SmallVector<Index> subscript(ArrayRef<Index> loops) const;
  bool computesInterleaved() const {
    return stripAxis + 1 == sides.size() && !regroups;
  }
  SmallVector<Index> place(int64_t strip, bool isInterleaved) const;
  GuardedStrip locate(Kernel &kernel, ArrayRef<Index> place,
                      bool clamped) const;

  void placeInputs(Kernel &kernel) const;
  void fill(Kernel &kernel, Value shared);
  Values sumWindows(Kernel &kernel, Value shared);
  Values regroup(Kernel &kernel, const Values &totals) const;
  Values addTaps(Kernel &kernel, SmallVector<Index> loops, size_t depth,
                 Index tap, Values partials,
                 function_ref<void(ArrayRef<Index>, Index, Values &)> add);

  const Job &job;
  const Stage &stage;
  const Access &input;
  Combiner combiner;
  /// For each dimension of the input, a coefficient for each loop.
  SmallVector<SmallVector<int64_t>> coefficients;
  SmallVector<WindowSide> sides;
  /// A thread has `width` outputs along the last axis, in each of several
  /// strips along `stripAxis`.
  int64_t width = 1, strips = 1;
  unsigned stripAxis = 0;
  /// Along the last axis, strips are stored interleaved with other threads', to
  /// coalesce. This says that they are computed as neighbours all the same.
  bool regroups = false;
  /// Elements lie this far apart in the tile, so that no two reads share a
  /// word.
  int64_t spacing = 1;

  /// The thread's index along each axis, and the block's first for each loop.
  SmallVector<Index> thread, origin;
};

} // namespace

static bool slides(const Stage &stage, const Access &input, unsigned loop) {
  return llvm::any_of(input.map.getResults(), [&](AffineExpr expr) {
    return expr.isFunctionOfDim(loop) &&
           llvm::any_of(stage.serialLoops, [&](unsigned serial) {
             return expr.isFunctionOfDim(serial);
           });
  });
}

bool tile::matchWindow(Stage &stage) {
  const Access *input = stage.getWidestInput();
  if (!input || stage.getExtent(stage.serialLoops) == kDynamic ||
      !stage.hasPureBody() || matchCombiners(stage).size() != 1 ||
      llvm::none_of(stage.parallelLoops,
                    [&](unsigned loop) { return slides(stage, *input, loop); }))
    return false;
  for (AffineExpr expr : input->map.getResults()) {
    auto terms = getCoefficients(expr, stage.extents.size());
    if (!terms || *llvm::min_element(ArrayRef(*terms).drop_back()) < 0)
      return false;
  }
  stage.axes.clear();
  for (unsigned loop : stage.parallelLoops)
    stage.axes.push_back({loop});
  stage.axes.push_back(stage.serialLoops);
  return true;
}

WindowKernel::WindowKernel(const Job &job)
    : job(job), stage(job.chain.getAnchor()), input(*stage.getWidestInput()),
      combiner(matchCombiners(stage).front()),
      sides(stage.parallelLoops.size()) {
  for (AffineExpr expr : input.map.getResults())
    coefficients.push_back(*getCoefficients(expr, stage.extents.size()));
  chooseSides();
}

/// The size of the fewest equal parts, of at most `limit`, that cover `extent`.
static int64_t divideEvenly(int64_t extent, int64_t limit) {
  return llvm::divideCeil(extent, llvm::divideCeil(extent, limit));
}

void WindowKernel::chooseSides() {
  ArrayRef<unsigned> loops = stage.parallelLoops;
  unsigned last = loops.size() - 1;
  AffineExpr channel = getAffineDimExpr(loops[last], stage.op.getContext());
  if (input.map.getResults().back() == channel &&
      !slides(stage, input, loops[last]) &&
      stage.getStepping(input, last, 2) == Stepping::AlignedVector)
    width = stage.getEvenWidth(
        last, std::min<int64_t>(job.chain.getWidth(last, true), 4));
  // The tile's edges are clamped to indices that no window need have.
  for (int64_t dim = 0; dim + 1 < input.getType().getRank(); ++dim)
    width = std::gcd(width, getStrideDivisor(input.getType(), dim));

  while (!slides(stage, input, loops[stripAxis]))
    ++stripAxis;
  // An odd number of neighbours puts each thread of a warp in its own bank.
  regroups = stripAxis == last && stage.getExtent(stage.serialLoops) >= 8 &&
             stage.estimateExtent(loops[last]) >= 3 * kWarpThreads;
  spacing = std::max<int64_t>(4 / (getElementSize(input.getType()) * width), 1);
  int64_t most = regroups || width == 1 ? 7 : 4;
  strips = divideEvenly(stage.estimateExtent(loops[stripAxis]), most);
  sides[last].perThread = width;
  sides[stripAxis].perThread *= strips;

  int64_t threads = 256;
  for (unsigned axis = last + 1; axis-- > 0;) {
    int64_t limit = threads;
    if (axis > stripAxis)
      limit = std::min<int64_t>(limit, axis == last && width == 1 ? 128 : 8);
    int64_t wanted = llvm::divideCeil(stage.estimateExtent(loops[axis]),
                                      sides[axis].perThread);
    if (regroups && axis == last)
      wanted = llvm::alignTo(wanted, kWarpThreads);
    sides[axis].threads =
        axis == last ? std::min(wanted, limit) : divideEvenly(wanted, limit);
    threads /= sides[axis].threads;
  }
}

SmallVector<Index> WindowKernel::subscript(ArrayRef<Index> loops) const {
  SmallVector<Index> indices(coefficients.size());
  for (auto [index, terms] : llvm::zip(indices, coefficients))
    for (auto [loop, coefficient] : llvm::zip(loops, terms))
      index = index + loop * coefficient;
  return indices;
}

WindowTile WindowKernel::getTile() const {
  SmallVector<WindowTile::Dimension> dimensions;
  for (ArrayRef<int64_t> terms : coefficients) {
    WindowTile::Dimension dimension = {1};
    for (unsigned loop : stage.serialLoops)
      dimension.extent += terms[loop] * (stage.extents[loop] - 1);
    int64_t apart = countThreads(), spread = 0;
    for (auto [axis, loop, side] :
         llvm::enumerate(stage.parallelLoops, sides)) {
      dimension.extent += terms[loop] * (side.getSize() - 1);
      apart /= side.threads;
      if (side.threads == 1 || terms[loop] == 0)
        continue;
      bool isNext = axis == stripAxis && computesInterleaved();
      dimension.group = terms[loop] * (isNext ? 1 : side.perThread);
      dimension.apart = spread++ == 0 ? apart : 0;
    }
    dimensions.push_back(dimension);
  }
  return {dimensions, getElementSize(input.getType()) * spacing, width};
}

SharedArray WindowKernel::getArray() const {
  return {"window tile", input.getType().getElementType(),
          (CheckedInt(getTile().getSize()) * spacing).valueOr(kMaxBytes)};
}

SharedArray WindowKernel::getResultArray() const {
  return {"result tile", combiner.type, regroups ? countThreads() * strips : 0};
}

int64_t WindowKernel::countThreads() const {
  return llvm::product_of(
      llvm::map_range(sides, std::mem_fn(&WindowSide::threads)), int64_t(1));
}

LogicalResult WindowKernel::fit() {
  for (;;) {
    RangeResult range = job.program.tryShared(getArray());
    int64_t threads = countThreads();
    if (range && job.program.tryShared(getResultArray()) &&
        (range->size <= kWindowTileBytes || threads < 4 * kWarpThreads))
      return success();
    if (threads <= kWarpThreads)
      return failure();
    WindowSide &outermost = *llvm::find_if(
        sides, [](const WindowSide &side) { return side.threads > 1; });
    outermost.threads /= 2;
  }
}

void WindowKernel::fill(Kernel &kernel, Value shared) {
  WindowTile tile = getTile();
  SmallVector<Index> first = subscript(origin);
  SharedArray array = getArray();
  Value source = kernel.flatten(input.buffer, width);
  bool isAsync = Kernel::canCopyAsync(array.element, width);
  auto copy = [&](Index place) {
    SmallVector<Index> indices = tile.getIndices(place);
    for (auto [dim, index] : llvm::enumerate(indices))
      index = (index + first[dim] + coefficients[dim].back())
                  .min(kernel.getSize(input.buffer, dim) -
                       (dim + 1 == indices.size() ? width : 1));
    Index offset = kernel.getOffset(input.buffer, indices);
    if (isAsync)
      kernel.copyAsync(shared, place, source, offset, width);
    else
      kernel.store(kernel.load(source, offset, width), shared, place * spacing);
  };
  // Threads take as many trips each, so that unrolling keeps them in step.
  int64_t step = kernel.getThreadCount() * width;
  kernel.repeat(0, tile.getSize(), step, [&](Index row) {
    Index place = row + kernel.getThread() * width;
    kernel.when(kernel.isInside(place, tile.getSize(), step),
                [&] { copy(place); });
  });
  if (isAsync)
    kernel.finishCopies();
  kernel.barrier();
}

/// Calls `add` for each tap of the serial loops from the `depth`th on.
Values WindowKernel::addTaps(
    Kernel &kernel, SmallVector<Index> loops, size_t depth, Index tap,
    Values partials, function_ref<void(ArrayRef<Index>, Index, Values &)> add) {
  ArrayRef<unsigned> rest = ArrayRef(stage.serialLoops).drop_front(depth);
  if (rest.empty()) {
    add(loops, tap, partials);
    return partials;
  }
  int64_t extent = stage.extents[rest.front()];
  auto unroll = [&](Index first, int64_t count, Values values) {
    for (int64_t step = 0; step < count; ++step) {
      loops[rest.front()] = first + step;
      values = addTaps(kernel, loops, depth + 1, tap * extent + first + step,
                       values, add);
    }
    return values;
  };
  if (stage.getExtent(rest) <= kUnrolledTaps)
    return unroll(0, extent, partials);
  int64_t count = rest.size() == 1 ? kTapsPerTrip : 1;
  int64_t whole = extent / count * count;
  partials = kernel.carry(0, whole, count, partials,
                          [&](Index first, const Values &values) {
                            return unroll(first, count, values);
                          });
  return unroll(whole, extent - whole, partials);
}

/// Where in the tile the thread's `strip` is, along each parallel axis.
SmallVector<Index> WindowKernel::place(int64_t strip,
                                       bool isInterleaved) const {
  SmallVector<Index> indices;
  for (auto [index, side] : llvm::zip(thread, sides))
    indices.push_back(index * side.perThread);
  indices[stripAxis] =
      isInterleaved ? thread[stripAxis] + strip * sides[stripAxis].threads
                    : indices[stripAxis] + strip;
  return indices;
}

/// The strip at `place` in the tile: as it is, or `clamped` to the output.
GuardedStrip WindowKernel::locate(Kernel &kernel, ArrayRef<Index> place,
                                  bool clamped) const {
  unsigned last = sides.size() - 1;
  GuardedStrip guarded = {{{}, last, width}};
  for (auto [axis, loop] : llvm::enumerate(stage.parallelLoops)) {
    Index index = origin[loop] + place[axis],
          extent = getExtent(kernel, stage, loop);
    int64_t size = sides[axis].getSize();
    if (clamped)
      index = kernel.clamp(index, extent, size, axis == last ? width : 1);
    else
      guarded.condition =
          kernel.both(guarded.condition, kernel.isInside(index, extent, size));
    guarded.strip.point.push_back(index);
  }
  guarded.strip.point.push_back(0);
  return guarded;
}

static Index linearize(ArrayRef<Index> indices, ArrayRef<Index> extents) {
  Index offset;
  for (auto [index, extent] : llvm::zip(indices, extents))
    offset = offset * extent + index;
  return offset;
}

Values WindowKernel::sumWindows(Kernel &kernel, Value shared) {
  WindowTile tile = getTile();
  bool isInterleaved = computesInterleaved();
  SmallVector<Strip> points;
  for (int64_t strip = 0; strip < strips; ++strip)
    points.push_back(
        locate(kernel, place(strip, isInterleaved), /*clamped=*/true).strip);
  SmallVector<Index> corner(stage.extents.size());
  for (auto [loop, index] :
       llvm::zip(stage.parallelLoops, place(0, isInterleaved)))
    corner[loop] = index;
  Index base = tile.getOffset(subscript(corner));
  auto add = [&](ArrayRef<Index> taps, Index tap, Values &partials) {
    for (int64_t strip = 0; strip < strips; ++strip) {
      SmallVector<Index> loops(taps);
      loops[stage.parallelLoops[stripAxis]] =
          strip * (isInterleaved ? sides[stripAxis].threads : 1);
      points[strip].point.back() = tap;
      Evaluator evaluator(kernel, job.chain, points[strip]);
      Index offset = base + tile.getOffset(subscript(loops));
      evaluator.bind(input, kernel.load(shared, offset * spacing, width));
      Values own(ArrayRef(partials).slice(strip * width, width));
      evaluator.accumulate(stage, combiner, own);
      llvm::copy(own, partials.begin() + strip * width);
    }
  };
  return addTaps(kernel, SmallVector<Index>(stage.extents.size()), 0, 0,
                 Team::getIdentities(kernel, combiner, strips * width), add);
}

/// Trades a thread's neighbouring totals for interleaved ones.
Values WindowKernel::regroup(Kernel &kernel, const Values &totals) const {
  auto sizes = llvm::map_to_vector(
      sides, [](const WindowSide &side) { return Index(side.getSize()); });
  kernel.barrier();
  return kernel.withShared(
      getResultArray(), /*pinned=*/false, [&](ValueRange shared) {
        for (auto [strip, total] : llvm::enumerate(totals))
          kernel.store({total}, shared[0],
                       linearize(place(strip, false), sizes));
        kernel.barrier();
        Values traded;
        for (int64_t strip = 0; strip < strips; ++strip)
          traded.append(
              kernel.load(shared[0], linearize(place(strip, true), sizes)));
        return traded;
      });
}

void WindowKernel::placeInputs(Kernel &kernel) const {
  kernel.explain(input.buffer, Memory::Shared,
                 "neighbouring outputs read overlapping windows of it");
  Axis spread;
  for (auto [loop, side] : llvm::zip(stage.parallelLoops, sides))
    if (side.threads > 1)
      spread.push_back(loop);
  for (const Access &taps : stage.getInputs()) {
    if (!taps.isRead || taps.buffer == input.buffer)
      continue;
    if (job.program.getOverride(taps.buffer) == Memory::Constant)
      kernel.readFromConstant(taps.buffer, "memplan.memory asks for it",
                              /*stage=*/true);
    else if (!stage.varies(taps, spread))
      kernel.readFromConstant(
          taps.buffer, "the whole block reads one tap at a time",
          /*stage=*/stage.getExtent(stage.serialLoops) >= kTapsPerTrip);
  }
}

void WindowKernel::emit() {
  const Chain &chain = job.chain;
  Kernel kernel(job.program, getPosition(chain), getLocation(chain),
                nameKernel("window", stage), countThreads());
  SmallVector<Index> layout, grid;
  SmallVector<std::string> sizes;
  for (auto [loop, side] : llvm::zip(stage.parallelLoops, sides)) {
    layout.push_back(side.threads);
    grid.push_back(getExtent(kernel, stage, loop).ceilDiv(side.getSize()));
    sizes.push_back(std::to_string(side.getSize()));
  }
  kernel.describe("window",
                  llvm::formatv("{0}, {1} a thread", llvm::join(sizes, "x"),
                                width * strips));
  placeInputs(kernel);

  thread = delinearize(kernel.getThread(), layout);
  origin.resize(stage.extents.size());
  for (auto [loop, side, index] : llvm::zip(
           stage.parallelLoops, sides, delinearize(kernel.getBlock(), grid)))
    origin[loop] = index * side.getSize();
  Values totals =
      kernel.withShared(getArray(), /*pinned=*/true, [&](ValueRange shared) {
        fill(kernel, shared[0]);
        return sumWindows(kernel, shared[0]);
      });
  if (regroups)
    totals = regroup(kernel, totals);

  SmallVector<GuardedStrip> work;
  for (int64_t strip = 0; strip < strips; ++strip)
    work.push_back(locate(kernel, place(strip, stripAxis + 1 == sides.size()),
                          /*clamped=*/false));
  computeStrips(kernel, chain, work, [&](size_t strip, Evaluator &evaluator) {
    evaluator.finish(combiner, ValueRange(totals).slice(strip * width, width));
  });
  kernel.launch(llvm::product_of(grid, Index(1)));
}

bool tile::admitsWindow(const Job &job) {
  return succeeded(WindowKernel(job).fit());
}

LogicalResult tile::emitWindow(const Job &job) {
  WindowKernel window(job);
  if (failed(window.fit()))
    return failure();
  window.emit();
  return success();
}
