//===- Tile.cpp - Turns linalg ops and loop nests into kernels ------------===//
//
// Each run of neighbouring linalg ops is cut into chains. The first op that is
// more than a map anchors a chain, in the first family that takes it, and the
// maps that it leaves before it form chains of their own.
//
//===----------------------------------------------------------------------===//

#include "memplan/Passes/Tile.h"

#include "Analysis/Memory/Aliases.h"
#include "Analysis/Memory/Headroom.h"
#include "Backend/CUDA/Tile/Attention/Emit.h"
#include "Backend/CUDA/Tile/Join.h"
#include "Backend/CUDA/Tile/Kernels/Families.h"
#include "Backend/CUDA/Tile/Loops/LoopNest.h"
#include "Backend/CUDA/Tile/Prepare.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Records.h"
#include "Transforms/Utils/UnusedOutputs.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

namespace memplan {
#define GEN_PASS_DEF_TILEPASS
#include "memplan/Passes/Tile.h.inc"
} // namespace memplan

namespace {

struct Family {
  bool (*match)(Stage &);
  LogicalResult (*emit)(const Job &);
  Chain::Fusion fusion = Chain::Fusion::Outer;
  /// A last say, once the chain is known.
  bool (*admits)(const Job &) = nullptr;
};

/// The most particular first.
constexpr Family kFamilies[] = {
    {matchTranspose, emitTranspose},
    {matchMap, emitMap},
    {matchTiledContraction, emitContraction},
    {matchWindow, emitWindow, Chain::Fusion::Outer, admitsWindow},
    {matchRows, emitRows, Chain::Fusion::Rows, admitsRows},
    {matchReduction, emitReduction},
    {matchSearch, emitSearch},
    {matchSerial, emitSerial},
};

class FunctionTiler {
public:
  FunctionTiler(Program &program, bool fuses)
      : program(program), fuses(fuses) {}

  LogicalResult tileFunction(func::FuncOp function, int64_t capacity);

private:
  LogicalResult tileBlock(Block &block);
  LogicalResult tileRun(ArrayRef<linalg::LinalgOp> ops);
  FailureOr<size_t> tileAround(ArrayRef<linalg::LinalgOp> ops, size_t anchor);

  Program &program;
  bool fuses;
  DenseSet<Operation *> declaredParallel;
  DenseMap<Operation *, int64_t> headroom;
  DenseMap<std::pair<Value, Type>, int64_t> twins;
};

struct TilePass : memplan::impl::TilePassBase<TilePass> {
  using Base::Base;
  void runOnOperation() override;
};

} // namespace

static std::pair<Value, Type> getTwinKey(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() == 0 || op.getNumDpsInputs() != 2)
    return {};
  return {getRoot(op.getDpsInputs()[0]), op.getDpsInputs()[1].getType()};
}

/// Tiles the chain around `ops[anchor]`, and all the ops before it. Gives the
/// number of ops that are done.
FailureOr<size_t> FunctionTiler::tileAround(ArrayRef<linalg::LinalgOp> ops,
                                            size_t anchor) {
  for (const Family &family : kFamilies) {
    Stage stage(ops[anchor]);
    if (!family.match(stage))
      continue;
    bool isAlone = !fuses || !stage.hasStillOutputs();
    Chain chain(std::move(stage), isAlone ? Chain::Fusion::None : family.fusion,
                ops.take_front(anchor), ops.drop_front(anchor + 1));
    Job job = {program, chain, kMaxBytes,
               twins.lookup_or(getTwinKey(ops[anchor]), 1)};
    for (const Stage &member : chain.getStages())
      job.scratchBytes = std::min(job.scratchBytes, headroom.lookup(member.op));
    if (family.admits && !family.admits(job))
      continue;

    size_t first = anchor - chain.getPrologue().size();
    if (failed(tileRun(ops.take_front(first))) || failed(family.emit(job)))
      return failure();
    for (const Stage &member : chain.getStages())
      member.op->erase();
    return first + chain.getStages().size();
  }
  llvm_unreachable("the serial family takes any op");
}

LogicalResult FunctionTiler::tileRun(ArrayRef<linalg::LinalgOp> ops) {
  size_t next = 0;
  auto isMap = [](linalg::LinalgOp op) {
    Stage stage(op);
    return stage.serialLoops.empty() && !matchTranspose(stage);
  };
  while (!ops.empty()) {
    while (next < ops.size() && isMap(ops[next]))
      ++next;
    FailureOr<size_t> done = tileAround(ops, next < ops.size() ? next : 0);
    if (failed(done))
      return failure();
    ops = ops.drop_front(*done);
    next -= std::min(next, *done);
  }
  return success();
}

LogicalResult FunctionTiler::tileBlock(Block &block) {
  if (fuses)
    tileAttentions(program, block, headroom);
  SmallVector<SmallVector<linalg::LinalgOp>> runs(1);
  SmallVector<Operation *> nests;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
      if (llvm::is_contained(Stage(structured).extents, 0))
        op.erase();
      else
        runs.back().push_back(structured);
    } else if (!leavesMemoryAlone(&op)) {
      runs.emplace_back();
      if (op.getNumRegions() > 0 && !isa<gpu::LaunchOp>(op))
        nests.push_back(&op);
    }
  }

  for (Operation *nest : nests)
    if (!tileLoopNest(program, nest, declaredParallel))
      for (Region &region : nest->getRegions())
        for (Block &inner : region)
          if (failed(tileBlock(inner)))
            return failure();
  for (ArrayRef<linalg::LinalgOp> run : runs)
    if (failed(tileRun(run)))
      return failure();
  tileScalarCode(program, block);
  return success();
}

LogicalResult FunctionTiler::tileFunction(func::FuncOp function,
                                          int64_t capacity) {
  if (failed(checkTileable(function)) ||
      failed(normalizeLoops(function, declaredParallel)))
    return failure();
  moveWorkToDevice(program, function);
  if (failed(sampleTextures(program, function)))
    return failure();
  if (fuses) {
    function.walk([](Block *block) { dropUnusedOutputs(*block); });
    sinkReductions(function);
    sinkInitializers(function);
    function.walk([&](linalg::LinalgOp op) {
      if (auto key = getTwinKey(op); key.first)
        ++twins[key];
    });
  }
  headroom = findHeadroom(function, capacity);
  for (Block &block : function.getBody())
    if (failed(tileBlock(block)))
      return failure();
  eraseLeftovers(function);
  if (fuses)
    joinLaunches(program, function, capacity);
  return success();
}

void TilePass::runOnOperation() {
  ModuleOp module = getOperation();
  const Chip *chip = getChip(module);
  std::optional<Program> program;
  if (chip)
    program.emplace(module, *chip);
  if (!program || !program->getSharedPool() || !program->getWorkspacePool()) {
    emitError(module.getLoc())
        << "tiling needs a chip, a workspace and a shared pool; run "
           "memplan-declare-pools with a GPU target first";
    return signalPassFailure();
  }
  program->allowsTF32 = tf32;
  if (llvm::Error error =
          Tuning::load(tuning, chip->name).moveInto(program->tuning)) {
    emitError(module.getLoc()) << toString(std::move(error));
    return signalPassFailure();
  }
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (failed(FunctionTiler(*program, fuse).tileFunction(function, capacity)))
      return signalPassFailure();
    ++numFunctions;
  }
  program->finish();
}
