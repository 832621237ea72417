//===- RuntimeOps.cpp - Allocations, assertions and prints ----------------===//

#include "Backend/Host/HostLowering.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Layout.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace memplan;

/// Kernels load up to this many bytes at once.
static constexpr int64_t kLeastAlignment = 16;

std::string memplan::describeAssertion(cf::AssertOp op) {
  auto place = op.getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return op.getMsg().str();
  // With no folder, a library does not depend on where it was built.
  return (op.getMsg() + " (at " +
          llvm::sys::path::filename(place.getFilename()) + ":" +
          Twine(place.getLine()) + ":" + Twine(place.getColumn()) + ")")
      .str();
}

/// The bytes of a dense buffer. A product that does not fit, or that has a
/// negative factor, gives a size that no allocation can have.
static Value computeBytes(HostBuilder &builder, int64_t staticBytes,
                          ValueRange sizes) {
  Value bytes = builder.getWord(staticBytes);
  Value most = builder.getWord(kMaxBytes);
  for (Value size : sizes) {
    auto product = arith::MulUIExtendedOp::create(builder, bytes, size);
    Value fits = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                       product.getHigh(), builder.getWord(0));
    bytes = arith::SelectOp::create(
        builder, fits, arith::MinUIOp::create(builder, product.getLow(), most),
        most);
  }
  return bytes;
}

static LogicalResult lowerAlloc(HostBuilder &builder, memref::AllocOp op) {
  MemRefType type = op.getType();
  SmallVector<int64_t> staticSizes =
      llvm::map_to_vector(type.getShape(), [](int64_t size) -> int64_t {
        return ShapedType::isStatic(size) ? size : 1;
      });
  std::optional<Request> request =
      getRequest(type, op.getAlignment(), staticSizes);
  if (type.getLayout().isIdentity())
    request = getRequest(type.clone(staticSizes), op.getAlignment());
  else if (!type.hasStaticShape())
    request.reset();
  if (!request)
    return emitKind(op.getLoc(), Kind::Unsupported)
           << "the size of an allocation of " << type << " is not known";

  builder.startAt(op);
  SmallVector<Value> sizes = llvm::map_to_vector(
      op.getDynamicSizes(), [&](Value size) { return builder.toWord(size); });
  Value pointer = builder.call(
      offsetof(MemPlanHostCalls, allocate),
      {computeBytes(builder, request->size.valueOr(kMaxBytes), sizes),
       builder.getWord(std::max(request->alignment, kLeastAlignment))},
      builder.getPointerType());
  int64_t skipped =
      type.getStridesAndOffset().second * getStoredBytes(type.getElementType());
  op.replaceAllUsesWith(
      builder.viewAs(type, builder.offsetBy(pointer, skipped), sizes));
  op.erase();
  return success();
}

static void lowerDealloc(HostBuilder &builder, memref::DeallocOp op) {
  builder.startAt(op);
  Value buffer = op.getMemref();
  if (auto type = dyn_cast<UnrankedMemRefType>(buffer.getType()))
    buffer = memref::ReinterpretCastOp::create(
        builder,
        MemRefType::get({}, type.getElementType(), AffineMap(),
                        type.getMemorySpace()),
        buffer, 0, ArrayRef<int64_t>(), ArrayRef<int64_t>());
  builder.call(offsetof(MemPlanHostCalls, release),
               builder.getAllocation(buffer));
  op.erase();
}

static void lowerAssert(HostBuilder &builder, cf::AssertOp op) {
  builder.startAt(op);
  Value broken = arith::XOrIOp::create(
      builder, op.getArg(), arith::ConstantIntOp::create(builder, 1, 1));
  builder.setInsertionPointToStart(
      scf::IfOp::create(builder, broken, /*withElseRegion=*/false).thenBlock());
  builder.call(offsetof(MemPlanHostCalls, fail),
               {builder.getString(describeAssertion(op)),
                LLVM::ZeroOp::create(builder, builder.getPointerType()),
                builder.getWord(0)});
  op.erase();
}

LogicalResult memplan::lowerPrints(HostBuilder &builder, ModuleOp module,
                                   runtime::Artifact &artifact) {
  static constexpr StringLiteral kPrinters[] = {
      "printMemrefF32", "printMemrefF64", "printMemrefI32", "printMemrefI64"};
  for (auto call : collectHostOps<func::CallOp>(module)) {
    if (!llvm::is_contained(kPrinters, call.getCallee()) ||
        call.getNumOperands() != 1 || call.getNumResults() != 0 ||
        !module.lookupSymbol<func::FuncOp>(call.getCallee()).isExternal())
      continue;
    Value buffer = call.getOperand(0);
    while (auto cast = buffer.getDefiningOp<memref::CastOp>())
      buffer = cast.getSource();
    auto type = dyn_cast<MemRefType>(buffer.getType());
    int64_t bytes = type ? getStoredBytes(type.getElementType()) : 0;
    if ((bytes != 4 && bytes != 8) || !type.isStrided())
      return emitKind(call.getLoc(), Kind::Unsupported)
             << "@" << call.getCallee()
             << " needs a cast of a strided memref, in the same function";
    builder.startAt(call);
    SmallVector<Value> strides;
    for (int64_t dim = 0; dim < type.getRank(); ++dim)
      strides.push_back(builder.getStride(buffer, dim));
    builder.call(offsetof(MemPlanHostCalls, print),
                 builder.storeWords(
                     {builder.getAddress(buffer),
                      builder.getWord(type.getElementType().isFloat()),
                      builder.getWord(bytes), builder.getWord(type.getRank()),
                      builder.storeWords(builder.getSizes(buffer)),
                      builder.storeWords(strides)}));
    artifact.replayable = false;
    call.erase();
  }
  return success();
}

LogicalResult memplan::lowerRuntimeOps(HostBuilder &builder, ModuleOp module) {
  for (auto op : collectHostOps<memref::AllocOp>(module))
    if (failed(lowerAlloc(builder, op)))
      return failure();
  for (auto op : collectHostOps<memref::DeallocOp>(module))
    lowerDealloc(builder, op);
  for (auto op : collectHostOps<cf::AssertOp>(module))
    lowerAssert(builder, op);
  return success();
}
