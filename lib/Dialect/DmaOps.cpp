//===- DmaOps.cpp - Copies that run beside the ops ------------------------===//

#include "Dialect/Dma.h"
#include "Dialect/Layout.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace memplan;

LogicalResult DmaAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                              int64_t bytesPerCycle, int64_t latency,
                              int64_t maxBytes, int64_t maxRank,
                              int64_t maxStride, int64_t alignment) {
  if (std::min({bytesPerCycle, maxBytes, maxRank, maxStride, alignment}) < 1 ||
      latency < 0)
    return emitError() << "expected positive limits, and no negative latency";
  return success();
}

LogicalResult DmaStartOp::verify() {
  MemRefType from = getSource().getType(), to = getTarget().getType();
  if (from.getElementType() != to.getElementType() ||
      !getElementRequest(from.getElementType()) ||
      failed(verifyCompatibleShape(from, to)))
    return emitOpError("must copy numbers between views of one shape");
  return success();
}

LogicalResult DmaWaitOp::verify() {
  auto start = getToken().getDefiningOp<DmaStartOp>();
  if (!start || start->getBlock() != (*this)->getBlock() || !start->hasOneUse())
    return emitOpError("must be the only use of a token from its own block");
  return success();
}

DmaAttr memplan::getDma(Operation *from) {
  auto module = from->getParentOfType<ModuleOp>();
  TargetAttr target = module ? kTargetAttr.get(module) : nullptr;
  return target && target.getDma()
             ? target.getDma()
             : DmaAttr::get(from->getContext(), 8, 0, kMaxBytes, kMaxBytes,
                            kMaxBytes, 1);
}

StringRef memplan::findBrokenLimit(DmaAttr dma, MemRefType source,
                                   MemRefType target,
                                   ArrayRef<int64_t> bounds) {
  int64_t element = *getElementRequest(source.getElementType())->size.get();
  SmallVector<int64_t> from = source.getStridesAndOffset().first,
                       to = target.getStridesAndOffset().first;
  int64_t grain = dma.getAlignment() / std::gcd(dma.getAlignment(), element);
  CheckedInt bytes = element;
  // The strides with which a dimension would only lengthen the run inside it.
  std::optional<std::pair<int64_t, int64_t>> seamless = std::pair(1, 1);
  int64_t rank = 1;
  for (int64_t dim : llvm::reverse(llvm::seq(source.getRank()))) {
    if (bounds[dim] == 1)
      continue;
    bytes *= bounds[dim];
    bool isKnown = from[dim] >= 0 && to[dim] >= 0;
    if (seamless != std::pair(from[dim], to[dim])) {
      ++rank;
      if (dma.getMaxStride() != kMaxBytes &&
          (!isKnown ||
           std::max(from[dim], to[dim]) > dma.getMaxStride() / element))
        return "max_stride";
      if (grain > 1 && (!isKnown || std::gcd(from[dim], to[dim]) % grain != 0))
        return "alignment";
    }
    seamless.reset();
    if (isKnown && !source.isDynamicDim(dim))
      seamless = {from[dim] * bounds[dim], to[dim] * bounds[dim]};
  }
  if (rank > dma.getMaxRank())
    return "max_rank";
  return bytes.valueOr(kMaxBytes) > dma.getMaxBytes() ? "max_bytes" : "";
}
