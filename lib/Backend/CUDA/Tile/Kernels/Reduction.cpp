//===- Reduction.cpp - Reductions that stream their input -----------------===//
//
// A team of threads shares each output, and neighbouring threads always read
// neighbouring elements:
//
//   rows are contiguous                columns are contiguous
//   team 0:  t0 t1 t2 t3 t0 t1 ...     t0 t1 t2 t3    <- four teams
//   team 1:  t4 t5 t6 t7 t4 t5 ...     t4 t5 t6 t7
//
// Where the outputs are too few to occupy the chip, several blocks split each
// one, and a second kernel combines their results in a fixed order.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Memory/Alignment.h"
#include "Backend/CUDA/Tile/Kernels/Families.h"
#include "Backend/CUDA/Tile/Kernels/Team.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// The loads that a thread has in flight.
static constexpr int64_t kReductionUnroll = 4;
static constexpr int64_t kLargestTeam = 512;
/// Enough threads to keep memory busy.
static constexpr int64_t kBusyThreads = kMultiprocessors * 1024;

namespace {

struct ReductionShape {
  /// The axis along which a thread takes `width` elements: 0 for columns.
  unsigned axis;
  int64_t width;
  Team team;
  int64_t threads = 256;
  int64_t splits = 1;

  int64_t getOutputsPerThread() const { return axis == 0 ? width : 1; }
  int64_t getOutputsPerBlock() const {
    return threads / team.size * getOutputsPerThread();
  }
  /// The terms of one output that a team takes in one trip.
  int64_t getStep() const { return team.size * (axis == 1 ? width : 1); }
};

/// One kernel of the two. `add` takes the strip's terms into partial results,
/// and `deliver` is given the totals of a strip of outputs and of one split.
struct ReductionPass {
  ReductionShape shape;
  Index terms;
  function_ref<void(const Strip &, Values &)> add;
  function_ref<void(const Strip &, Index, const Values &)> deliver;
};

} // namespace

bool tile::hasContiguousRows(const Stage &stage) {
  const Access *input = stage.getWidestInput();
  if (!input || stage.axes[0].empty())
    return true;
  Axis innermost = {stage.axes[0].back(), stage.axes[1].back()};
  sortByStride(innermost, *input);
  return innermost.back() == stage.axes[1].back();
}

bool tile::matchReduction(Stage &stage) {
  if (stage.serialLoops.empty() || matchCombiners(stage).empty())
    return false;
  stage.axes = {stage.parallelLoops, stage.serialLoops};
  if (const Access *input = stage.getWidestInput())
    for (Axis &axis : stage.axes)
      sortByStride(axis, *input);
  return true;
}

bool tile::matchRows(Stage &stage) {
  constexpr int64_t kLongestRow = 32 * kLargestTeam;
  if (!matchReduction(stage) || !stage.hasPureBody())
    return false;
  int64_t length = stage.getExtent(stage.axes[1]);
  return length != kDynamic && length <= kLongestRow &&
         hasContiguousRows(stage);
}

static ReductionShape shapeReduction(unsigned axis, int64_t width,
                                     int64_t outputs, int64_t terms) {
  ReductionShape shape = {axis, width};
  Team &team = shape.team;
  int64_t teams = outputs / shape.getOutputsPerThread();
  if (axis == 1)
    team.size = roundUpToPowerOfTwo(terms / width, kWarpThreads);
  else
    team.spacing = roundUpToPowerOfTwo(teams, kWarpThreads);
  // Narrower blocks are more blocks, and still read whole sectors.
  while (team.spacing * width > 16 && teams < team.spacing * kMultiprocessors &&
         terms >= kLargestTeam)
    team.spacing /= 2;
  while (team.size * team.spacing < kLargestTeam &&
         teams < kBusyThreads / team.size &&
         terms >= 2 * kReductionUnroll * shape.getStep())
    team.size *= 2;
  shape.threads = std::max(
      {team.size * team.spacing, kWarpThreads,
       roundUpToPowerOfTwo(std::min(teams, kBusyThreads) * team.size, 256)});
  return shape;
}

static int64_t chooseSplits(const Job &job, const ReductionShape &shape,
                            ArrayRef<Combiner> combiners) {
  // A second launch takes about as long as this many trips.
  constexpr int64_t kTripsPerSplit = 8 * kReductionUnroll;
  const Stage &stage = job.chain.getAnchor();
  int64_t outputs = stage.getExtent(stage.axes[0]);
  if (outputs == kDynamic || combiners.size() != 1)
    return 1;
  int64_t blocks = llvm::divideCeil(outputs, shape.getOutputsPerBlock());
  if (blocks >= kMultiprocessors)
    return 1;
  int64_t trips = stage.estimateExtent(stage.axes[1]) / shape.getStep();
  return std::max<int64_t>(
      1, std::min(
             {4 * kMultiprocessors / blocks, trips / kTripsPerSplit,
              job.scratchBytes / outputs / getElementSize(combiners[0].type)}));
}

static void emitPass(Kernel &kernel, const Stage &stage,
                     ArrayRef<Combiner> combiners, const ReductionPass &pass) {
  const ReductionShape &shape = pass.shape;
  kernel.describe("reduction",
                  llvm::formatv("{0} threads an output, along {1}; split {2}",
                                shape.team.size,
                                shape.axis ? "rows" : "columns", shape.splits));
  kernel.explain("partial results", Memory::Registers,
                 "private to a thread, and then exchanged by shuffles");
  int64_t tile = shape.getOutputsPerBlock(), each = shape.getOutputsPerThread();
  Index outputs = getExtent(kernel, stage, stage.axes[0]);
  Index grid[] = {shape.splits, outputs.ceilDiv(tile)};
  SmallVector<Index> block = delinearize(kernel.getBlock(), grid);
  Index output =
      block[1] * tile + shape.team.getTeam(kernel.getThread()) * each;
  Index member = shape.team.getMember(kernel.getThread());

  // Teams past the end repeat the last one's work, to take part in shuffles.
  Index clamped = kernel.clamp(output, outputs, tile, each);
  int64_t step = shape.getStep(), stride = step * kReductionUnroll;
  Index share = pass.terms.ceilDiv(stride * shape.splits) * stride;
  Index begin = shape.splits > 1 ? (block[0] * share).min(pass.terms) : 0;
  Index end = shape.splits > 1 ? (begin + share).min(pass.terms) : pass.terms;
  Index unrolledEnd = end / stride * stride;
  if (shape.splits > 1)
    unrolledEnd = begin + (end - begin) / stride * stride;
  Index own = member * (step / shape.team.size);
  auto add = [&](Index term, Values &partials) {
    pass.add({{clamped, term}, shape.axis, shape.width}, partials);
  };
  Values partials = kernel.carry(
      begin, unrolledEnd, stride, Team::getIdentities(kernel, combiners, each),
      [&](Index first, Values values) {
        for (int64_t offset = 0; offset < stride; offset += step)
          add(first + own + offset, values);
        return values;
      });
  if (!end.getIfConstant() ||
      end.getIfConstant() != unrolledEnd.getIfConstant())
    partials = kernel.carry(unrolledEnd + own, end, step, partials,
                            [&](Index term, Values values) {
                              add(term, values);
                              return values;
                            });

  Values totals = shape.team.total(kernel, combiners, partials);
  Value isInside = kernel.isInside(output, outputs, tile);
  kernel.when(kernel.both(isInside, kernel.isBelow(member, 1)),
              [&] { pass.deliver({{output, 0}, 0, each}, block[0], totals); });
  kernel.launch(grid[0] * grid[1]);
}

LogicalResult tile::emitReduction(const Job &job) {
  const Chain &chain = job.chain;
  const Stage &stage = chain.getAnchor();
  SmallVector<Combiner, 1> combiners = matchCombiners(stage);
  unsigned axis = hasContiguousRows(stage) ? 1 : 0;
  int64_t width = stage.getEvenWidth(axis, 8);
  if (const Access *input = stage.getWidestInput())
    width = stage.getWidth(*input, axis, width);
  int64_t outputs = stage.estimateExtent(stage.axes[0]);
  ReductionShape shape =
      shapeReduction(axis, width, outputs, stage.estimateExtent(stage.axes[1]));
  shape.splits = chooseSplits(job, shape, combiners);

  auto finish = [&](Kernel &kernel, const Strip &strip, const Values &totals) {
    Evaluator evaluator(kernel, chain, strip);
    evaluator.finish(combiners, totals);
    evaluator.store();
  };
  Value scratch;
  if (shape.splits > 1)
    scratch =
        job.program.createScratch(getPosition(chain), "partial results",
                                  combiners[0].type, outputs * shape.splits);

  Kernel first(job.program, getPosition(chain), getLocation(chain),
               nameKernel("reduce", stage), shape.threads);
  useConstantMemory(first, chain, 0,
                    shape.team.spacing == kWarpThreads ? kWarpThreads * width
                                                       : 1);
  emitPass(
      first, stage, combiners,
      {shape, getExtent(first, stage, stage.axes[1]),
       [&](const Strip &strip, Values &partials) {
         Evaluator(first, chain, strip).accumulate(stage, combiners, partials);
       },
       [&](const Strip &strip, Index split, const Values &totals) {
         if (!scratch)
           return finish(first, strip, totals);
         for (auto [lane, total] : llvm::enumerate(totals))
           first.store({total}, scratch,
                       split * outputs + strip.point[0] + int64_t(lane));
       }});
  if (!scratch)
    return success();

  ReductionShape rest = shapeReduction(/*axis=*/0, 1, outputs, shape.splits);
  Kernel second(job.program, getPosition(chain), getLocation(chain),
                nameKernel("combine", {outputs, shape.splits}), rest.threads);
  emitPass(second, stage, combiners,
           {rest, shape.splits,
            [&](const Strip &strip, Values &partials) {
              Index offset = strip.point[1] * outputs + strip.point[0];
              partials[0] = combine(second, combiners[0], partials[0],
                                    second.load(scratch, offset)[0]);
            },
            [&](const Strip &strip, Index, const Values &totals) {
              finish(second, strip, totals);
            }});
  return success();
}
