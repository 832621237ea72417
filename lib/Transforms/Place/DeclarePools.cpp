//===- DeclarePools.cpp - Declares a target's pools -----------------------===//

#include "memplan/Passes/Pool.h"

#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "memplan/Range/Units.h"
#include "memplan/Target.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace memplan {
#define GEN_PASS_DEF_DECLAREPOOLSPASS
#include "memplan/Passes/Pool.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

static Attribute getSpaceAttr(MLIRContext *context, const Target &target,
                              int64_t space) {
  if (space == 0)
    return {};
  if (target.chip && space == kSharedSpace)
    return gpu::AddressSpaceAttr::get(context, gpu::AddressSpace::Workgroup);
  return Builder(context).getI64IntegerAttr(space);
}

static void declareMissingPools(ModuleOp module, const Target &target) {
  SmallVector<std::pair<const PoolDescription *, Attribute>> missing;
  for (const PoolDescription &pool : target.pools) {
    Attribute space = getSpaceAttr(module.getContext(), target, pool.space);
    if (!findPool(module, space))
      missing.emplace_back(&pool, space);
  }
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  for (auto [pool, space] : missing) {
    auto op =
        PoolOp::create(builder, module.getLoc(),
                       getUnusedName(module, pool->name), space, pool->rules);
    op.setCompute(pool->isCompute);
    op.setCost(pool->cost);
    NamedAttrList operands;
    for (const auto &[name, numbers] : pool->operands)
      if (!name.empty())
        operands.set(name, builder.getDenseI64ArrayAttr(numbers));
    if (!operands.empty())
      kOperandsAttr.set(op, builder.getDictionaryAttr(operands));
  }
}

static TargetAttr describeTarget(MLIRContext *context, const Target &target) {
  DmaAttr dma;
  if (const std::optional<DmaEngine> &engine = target.dma)
    dma = DmaAttr::get(context, engine->bytesPerCycle, engine->latency,
                       engine->maxBytes, engine->maxRank, engine->maxStride,
                       engine->alignment);
  return TargetAttr::get(context, target.name, dma, target.tileMultiple);
}

/// Leaves `value` as it is if the option is empty.
static LogicalResult readSizeOption(Location loc, StringRef name,
                                    StringRef text, int64_t &value) {
  if (text.empty())
    return success();
  std::optional<CheckedInt> size = parseSize(text);
  if (!size)
    return emitError(loc) << name << "=" << text << " " << explainBadSize(text);
  if (size->overflowed())
    return emitRefusal(loc, Kind::ArithmeticOverflow)
           << "the " << name << " of " << text << " is above 2^63 - 1";
  value = *size->get();
  return success();
}

/// The base that an earlier stage's summary assumed for `pool`.
static std::optional<int64_t> findAssumedBase(ModuleOp module, PoolOp pool) {
  for (SummaryOp summary : module.getOps<SummaryOp>())
    if (summary.getPool() == pool.getSymName() && summary.getBase())
      return summary.getBase();
  return std::nullopt;
}

static void dropStaleCapacities(ModuleOp module) {
  SymbolTableCollection tables;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto summary = dyn_cast<SummaryOp>(op);
    if (summary && summary.getCapacity() &&
        !cast<PoolOp>(lookupOutward(op, summary.getPoolAttr(), &tables))
             .isLocal()) {
      emitWarning(op->getLoc())
          << "dropping the capacity of " << *summary.getCapacity()
          << " bytes from the summary of " << summary.getPoolAttr()
          << ": a global pool has none; pass 'capacity' to check a deployment";
      summary.removeCapacityAttr();
    }
    return op->hasTrait<OpTrait::SymbolTable>() ? WalkResult::advance()
                                                : WalkResult::skip();
  });
}

namespace {
struct DeclarePools : memplan::impl::DeclarePoolsPassBase<DeclarePools> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::Expected<Target> loaded = loadTarget(target);
    if (!loaded) {
      emitError(module.getLoc()) << toString(loaded.takeError());
      return signalPassFailure();
    }
    declareMissingPools(module, *loaded);
    numPools += llvm::range_size(module.getOps<PoolOp>());
    if (failed(configureWorkspace(findPool(module), *loaded)))
      return signalPassFailure();
    kTargetAttr.set(module, describeTarget(&getContext(), *loaded));
    if (loaded->chip)
      kChipAttr.set(module, StringAttr::get(&getContext(), loaded->chip->name));
    dropStaleCapacities(module);
  }

  LogicalResult configureWorkspace(PoolOp pool, const Target &loaded);
};
} // namespace

LogicalResult DeclarePools::configureWorkspace(PoolOp pool,
                                               const Target &loaded) {
  PoolRules rules = pool.getRules();
  if (!pool.getBase())
    rules.base = findAssumedBase(getOperation(), pool).value_or(0);
  if (!pool.getGranule() && loaded.chip)
    rules.granule = llvm::find_if(loaded.pools, [](const auto &description) {
                      return description.space == 0;
                    })->rules.granule;

  Location loc = pool.getLoc();
  if (failed(readSizeOption(loc, "address-max", addressMax,
                            rules.format.maxAddress)) ||
      failed(readSizeOption(loc, "base", base, rules.base)) ||
      failed(readSizeOption(loc, "granule", granule, rules.granule)))
    return failure();
  if (std::optional<Violation> violation = checkRules(rules))
    return emitViolation(loc, "pool @" + pool.getSymName(), *violation, {});

  if (!addressMax.empty())
    pool.setFormatAttr(AddressFormatAttr::get(&getContext(), rules.format));
  if (rules.base != pool.getBase().value_or(0))
    pool.setBase(rules.base);
  if (rules.granule != pool.getGranule().value_or(1))
    pool.setGranule(rules.granule);
  return success();
}
