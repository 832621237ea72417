//===- Textures.cpp - Two-dimensional gathers through textures ------------===//
//
// A gather whose row and column are both computed, as in warping an image,
// reads near its neighbours but not beside them, which is what the texture
// cache is for. Filtering stays with the nearest element, which is exact;
// linear filtering has 8-bit weights, so a program must ask for it with
// `memplan.texture`.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Prepare.h"

#include "Analysis/Memory/Aliases.h"
#include "Analysis/Memory/Alignment.h"
#include "Backend/CUDA/Tile/Emit/Kernel.h"
#include "Dialect/Diagnostics.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// The most rows, or columns, that every chip's textures can have.
static constexpr int64_t kMaxTextureSide = 65000;

static bool hasTextureShape(MemRefType type) {
  return type.getRank() == 2 && type.getElementType().isF32() &&
         type.hasStaticShape() && type.getNumElements() > 0 &&
         *llvm::max_element(type.getShape()) <= kMaxTextureSide;
}

static bool hasTextureLayout(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  return type.isStrided() && type.isLastDimUnitStride() &&
         getStrideDivisor(type, 0) * sizeof(float) %
                 TextureOp::kPitchAlignment ==
             0 &&
         getAttainableAlignment(buffer, TextureOp::kBufferAlignment) ==
             TextureOp::kBufferAlignment;
}

static bool hasComputedSubscripts(memref::LoadOp load) {
  return llvm::all_of(load.getIndices(), [&](Value index) {
    Operation *source = index.getDefiningOp();
    return source && source->getBlock() == load->getBlock() &&
           !isa<linalg::IndexOp, arith::ConstantOp>(source);
  });
}

/// Copies `buffer` to an interval that a texture can describe.
static Value stageForTexture(Program &program, Operation *user, Value buffer) {
  ImplicitLocOpBuilder builder(user->getLoc(), user);
  auto type = cast<MemRefType>(buffer.getType());
  int64_t pitch = llvm::alignTo(type.getDimSize(1),
                                TextureOp::kPitchAlignment / sizeof(float));
  MemRefType padded = MemRefType::Builder(type).setLayout(
      StridedLayoutAttr::get(builder.getContext(), 0, {pitch, 1}));
  auto copy = IntervalOp::create(
      builder, padded, FlatSymbolRefAttr::get(program.getWorkspacePool()));
  copy.setLabel("texture");
  linalg::CopyOp::create(builder, buffer, copy.getResult());
  return copy;
}

static void replaceWithSample(memref::LoadOp load, Value texture) {
  ImplicitLocOpBuilder builder(load.getLoc(), load);
  auto getCentre = [&](Value index) -> Value {
    Value integer =
        arith::IndexCastOp::create(builder, builder.getI32Type(), index);
    Value corner =
        arith::SIToFPOp::create(builder, builder.getF32Type(), integer);
    return arith::AddFOp::create(
        builder, corner,
        arith::ConstantOp::create(builder, builder.getF32FloatAttr(0.5)));
  };
  Value y = getCentre(load.getIndices()[0]),
        x = getCentre(load.getIndices()[1]);
  load.replaceAllUsesWith(
      SampleOp::create(builder, load.getType(), texture, y, x).getResult());
  load.erase();
}

static LogicalResult sampleGathers(Program &program, linalg::LinalgOp op) {
  llvm::MapVector<Value, SmallVector<memref::LoadOp>> gathers;
  for (memref::LoadOp load : op.getBlock()->getOps<memref::LoadOp>())
    if (load.getMemRef().getParentBlock() != op.getBlock())
      gathers[load.getMemRef()].push_back(load);

  for (auto [buffer, loads] : gathers) {
    std::optional<Memory> wanted = program.getOverride(buffer);
    bool isPossible = hasTextureShape(loads[0].getMemRefType()) &&
                      llvm::none_of(op.getDpsInits(), [&](Value it) {
                        return mayAlias(it, buffer);
                      });
    if (wanted == Memory::Texture && !isPossible)
      return emitRefusal(loads[0].getLoc(), Kind::Unsupported)
             << "a texture needs a static, two-dimensional f32 buffer, of at "
                "most "
             << kMaxTextureSide
             << " a side, that the op does not write; this is "
             << buffer.getType();
    bool isSuited = !wanted && isPossible && hasTextureLayout(buffer) &&
                    llvm::all_of(loads, hasComputedSubscripts);
    if (wanted != Memory::Texture && !isSuited)
      continue;

    if (!hasTextureLayout(buffer))
      buffer = stageForTexture(program, op, buffer);
    raiseAlignment(buffer, TextureOp::kBufferAlignment);
    ImplicitLocOpBuilder host(op.getLoc(), op);
    Value texture =
        TextureOp::create(host, host.getType<TextureType>(), buffer);
    for (memref::LoadOp load : loads)
      replaceWithSample(load, texture);
  }
  return success();
}

LogicalResult tile::sampleTextures(Program &program, Operation *function) {
  bool isDone = true;
  walkHostCode(function, [&](Operation *op) {
    if (auto structured = dyn_cast<linalg::LinalgOp>(op))
      isDone &= succeeded(sampleGathers(program, structured));
  });
  return success(isDone);
}
