//===- Sanitize.cpp - Checks a plan while the program runs ----------------===//
//
// Tracking finds the buffers and the ops that use them, and Tags says which
// buffer each operand is. Before each such op, an operand that is new claims
// its bytes in the Shadow and is poisoned; then every operand is checked.
//
//===----------------------------------------------------------------------===//

#include "memplan/Passes/Sanitize.h"

#include "Analysis/Calls.h"
#include "Analysis/ElementAccess.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Dialect/Records.h"
#include "Transforms/Sanitize/Tags.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace memplan {
#define GEN_PASS_DEF_SANITIZEPASS
#include "memplan/Passes/Sanitize.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

/// The shadow state is on the stack, at 64 bytes a row.
static constexpr int64_t kMostRows = 1 << 16;
static constexpr int8_t kPoison = -1, kRedZonePattern = -6;

static std::string describeUser(Operation *op) {
  return ("'" + op->getName().getStringRef() + "'" + describePlace(op)).str();
}

namespace {
/// An operand of a checkpoint.
struct TaggedUse {
  Operation *op;
  Value value;
  Tag tag;
};

class Sanitizer {
public:
  Sanitizer(FunctionOpInterface function, const Tracking &tracking,
            int64_t redZone)
      : tracking(tracking), redZone(redZone), isOnGPU(getChip(function)),
        builder(function), shadow(builder, tracking.getRowCount()),
        tags(builder, shadow, tracking) {}

  void run();

private:
  void instrument(const Checkpoint &checkpoint);
  void claimIfFresh(TaggedUse use);
  void checkLifetime(TaggedUse use);
  void forbidOutside(TaggedUse use, Value isOutside);
  void checkView(Value view);
  void checkRedZone(TaggedUse use);
  void finishInPlace(const TrackedBuffer &buffer);

  /// Builds `body` for each buffer that the operand may be, to run when it is.
  void forCandidates(TaggedUse use,
                     function_ref<bool(const TrackedBuffer &)> applies,
                     function_ref<void(const TrackedBuffer &)> body);
  bool isHostAccessible(const TrackedBuffer &buffer) const;
  bool hasRedZone(const TrackedBuffer &buffer) const;
  void poison(const TrackedBuffer &buffer, Tag tag);

  const Tracking &tracking;
  int64_t redZone;
  bool isOnGPU;
  CheckBuilder builder;
  Shadow shadow;
  Tags tags;
  /// By serial number, the block in which each tag was last claimed.
  DenseMap<Value, Block *> claimedIn;
  /// The tags that were found intact in a block, with no claim since.
  DenseSet<std::pair<Value, Block *>> intact;
};
} // namespace

void Sanitizer::forCandidates(TaggedUse use,
                              function_ref<bool(const TrackedBuffer &)> applies,
                              function_ref<void(const TrackedBuffer &)> body) {
  for (const TrackedBuffer *buffer : tracking.getCandidates(use.value))
    if (applies(*buffer))
      builder.buildIf(shadow.isRowOf(use.tag.row, *buffer),
                      [&] { body(*buffer); });
}

bool Sanitizer::isHostAccessible(const TrackedBuffer &buffer) const {
  PoolOp pool = buffer.poolOp;
  return !isOnGPU && !buffer.isUsedAsynchronously && !pool.getSpaceAttr() &&
         !pool->hasAttr(kAllocatorAttr);
}

/// Tied buffers may differ in size, and only the last slot has a red zone.
bool Sanitizer::hasRedZone(const TrackedBuffer &buffer) const {
  return redZone > 0 && isa<IntervalOp>(buffer.op) && !buffer.isTied &&
         buffer.slots == 1 && isHostAccessible(buffer);
}

void Sanitizer::poison(const TrackedBuffer &buffer, Tag tag) {
  PlaceableOpInterface op = buffer.op;
  int64_t size = op.getRequest().size.valueOr(0);
  Value bytes =
      buildRawBytes(builder, buffer, size + (hasRedZone(buffer) ? redZone : 0));
  auto fill = [&](Value first, int64_t count, int8_t pattern) {
    Value byte = arith::ConstantIntOp::create(builder, pattern, 8);
    if (!isOnGPU)
      return builder.buildLoop(
          first, builder.add(first, builder.index(count)),
          [&](Value at) { memref::StoreOp::create(builder, byte, bytes, at); });
    MemRefType type = cast<MemRefType>(bytes.getType()).clone({count});
    Value part =
        memref::ViewOp::create(builder, type, bytes, first, ValueRange());
    gpu::MemsetOp::create(builder, Type(), ValueRange(), part, byte);
  };
  // The last slot may have no padding, so none is filled.
  Value slot = builder.subtract(tag.row, builder.index(buffer.firstRow));
  fill(builder.multiply(slot, builder.index(buffer.slotBytes)),
       size - (buffer.slots - 1) * buffer.slotBytes, kPoison);
  if (hasRedZone(buffer))
    fill(builder.index(size), redZone, kRedZonePattern);
}

void Sanitizer::claimIfFresh(TaggedUse use) {
  Block *&earlier = claimedIn[use.tag.serial];
  if (earlier && earlier->findAncestorOpInBlock(*use.op))
    return;
  earlier = use.op->getBlock();
  intact.clear();
  auto canPoison = [&](const TrackedBuffer &buffer) {
    return !buffer.getDonor() && (isOnGPU || isHostAccessible(buffer));
  };
  builder.buildIf(shadow.isFresh(use.tag), [&] {
    shadow.claim(use.tag);
    forCandidates(use, canPoison, [&](const TrackedBuffer &buffer) {
      poison(buffer, use.tag);
    });
  });
}

void Sanitizer::checkLifetime(TaggedUse use) {
  ArrayRef<TrackedBuffer *> candidates = tracking.getCandidates(use.value);
  // A donor loses its bytes after an op, and not at a claim.
  if (!intact.insert({use.tag.serial, use.op->getBlock()}).second &&
      llvm::none_of(candidates, std::mem_fn(&TrackedBuffer::isTied)))
    return;
  Value thief = shadow.getThief(use.tag);
  builder.buildIf(builder.differ(thief, builder.index(0)), [&] {
    for (const TrackedBuffer *buffer : candidates) {
      Value isThis = shadow.isRowOf(use.tag.row, *buffer);
      auto blame = [&](Value isGuilty, const std::string &culprit) {
        builder.forbid(builder.both(isThis, isGuilty),
                       "[live-overlap] " + describeUser(use.op) + " uses " +
                           buffer->describe() +
                           " outside its planned lifetime: " + culprit +
                           " has taken its bytes");
      };
      if (candidates.size() == 1)
        for (const TrackedBuffer *suspect : buffer->suspects)
          blame(shadow.isRowOf(thief, *suspect), suspect->describe());
      blame(isThis, "another buffer, or a later run of its allocation,");
    }
  });
}

void Sanitizer::forbidOutside(TaggedUse use, Value isOutside) {
  for (const TrackedBuffer *buffer : tracking.getCandidates(use.value))
    builder.forbid(
        builder.both(isOutside, shadow.isRowOf(use.tag.row, *buffer)),
        "[out-of-bounds] " + describeUser(use.op) + " reaches outside " +
            buffer->describe());
}

void Sanitizer::checkView(Value view) {
  Operation *op = view.getDefiningOp();
  std::optional<Tag> tag = tags.find(view);
  if (!isa_and_present<memref::SubViewOp, memref::ViewOp,
                       memref::ReinterpretCastOp>(op) ||
      !tag || tracking.mayBeDescriptor(view) ||
      !tracking.getFlow().isAccessed(view))
    return;
  builder.startAfter(op);
  if (std::optional<AddressRange> span = buildSpan(builder, view))
    forbidOutside({op, view, *tag}, shadow.isOutside(*tag, *span));
}

void Sanitizer::checkRedZone(TaggedUse use) {
  auto applies = [&](const TrackedBuffer &buffer) {
    return hasRedZone(buffer);
  };
  forCandidates(use, applies, [&](const TrackedBuffer &buffer) {
    int64_t end = buffer.slotBytes + redZone;
    Value bytes = buildRawBytes(builder, buffer, end);
    Value pattern = arith::ConstantIntOp::create(builder, kRedZonePattern, 8);
    builder.buildLoop(
        builder.index(buffer.slotBytes), builder.index(end), [&](Value at) {
          builder.forbid(
              builder.differ(memref::LoadOp::create(builder, bytes, at),
                             pattern),
              "[out-of-bounds] " + describeUser(use.op) +
                  " writes to the red zone after " + buffer.describe());
        });
  });
}

void Sanitizer::instrument(const Checkpoint &checkpoint) {
  SmallVector<TaggedUse> uses;
  for (Value operand : checkpoint.operands)
    if (std::optional<Tag> tag = tags.find(operand))
      uses.push_back({checkpoint.op, operand, *tag});

  builder.startBefore(checkpoint.op);
  for (const TrackedBuffer *scratch : checkpoint.scratch) {
    shadow.claim(shadow.createTag(*scratch, builder.index(0)));
    intact.clear();
  }
  // One op's operands are all live together. Those of a region need not be.
  if (!checkpoint.isOpaque)
    for (TaggedUse use : uses)
      claimIfFresh(use);
  for (TaggedUse use : uses) {
    if (checkpoint.isOpaque)
      claimIfFresh(use);
    checkLifetime(use);
  }
  std::optional<ElementAccess> access = ElementAccess::get(checkpoint.op);
  if (access && !access->mayBePartial && uses.size() == 1)
    forbidOutside(uses.front(), buildHasBadSubscript(builder, *access));

  // Red zones catch what the checks of views and subscripts do not.
  if ((access && access->elements == 1) || isa<memref::CopyOp>(checkpoint.op) ||
      checkpoint.op->hasTrait<OpTrait::IsTerminator>())
    return;
  builder.startAfter(checkpoint.op);
  for (TaggedUse use : uses)
    checkRedZone(use);
}

/// The op, or the loop nest, that first uses `buffer` is its donor's last user.
void Sanitizer::finishInPlace(const TrackedBuffer &buffer) {
  Operation *user = buffer.op->getBlock()->findAncestorOpInBlock(
      *tracking.getCheckpoints()[buffer.firstUse].op);
  std::optional<Tag> tag = tags.find(buffer.op->getResult(0));
  if (!user || !tag || user->hasTrait<OpTrait::IsTerminator>())
    return;
  builder.startAfter(user);
  shadow.finishInPlace(*tag);
}

void Sanitizer::run() {
  for (Value value : tracking.getValues())
    checkView(value);
  for (const Checkpoint &checkpoint : tracking.getCheckpoints())
    instrument(checkpoint);
  for (const TrackedBuffer &buffer : tracking.getBuffers())
    if (buffer.getDonor() && buffer.firstUse <= buffer.lastUse)
      finishInPlace(buffer);
}

namespace {
struct SanitizePass : memplan::impl::SanitizePassBase<SanitizePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(checkIsPlaced(getOperation())))
      return signalPassFailure();
    Calls calls(getOperation());
    for (FunctionOpInterface function : calls.getCalleesFirst()) {
      if (function->getParentOfType<gpu::GPUModuleOp>())
        continue;
      Tracking tracking(function, calls);
      if (tracking.getRowCount() > kMostRows) {
        emitKind(function.getLoc(), Kind::Unsupported)
            << "the sanitizer follows fewer than " << kMostRows
            << " buffers in a function, and @" << function.getName() << " has "
            << tracking.getRowCount() - 1;
        return signalPassFailure();
      }
      numBuffers += tracking.getBuffers().size();
      if (!tracking.getBuffers().empty())
        Sanitizer(function, tracking, redZone).run();
    }
  }
};
} // namespace
