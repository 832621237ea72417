//===- Operands.cpp - Where a kernel's operands lie -----------------------===//

#include "Backend/CPU/Operands.h"
#include "Analysis/Memory/Alignment.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::cpu;

static Pointer locateSlot(HostBuilder &builder, const Slot &slot) {
  const NestOperand &operand = *slot.operand;
  SmallVector<Value> first;
  for (const Subscript &subscript : operand.subscripts)
    first.push_back(builder.getWord(subscript.constant));
  if (llvm::all_of(operand.subscripts,
                   [](const Subscript &it) { return it.constant == 0; }))
    first.clear();
  Pointer pointer{builder.getAddress(operand.value, first)};
  for (auto [loop, stride] : llvm::enumerate(slot.strides)) {
    Value sum = builder.getWord(stride == kDynamic ? 0 : stride);
    for (auto [dim, subscript] : llvm::enumerate(operand.subscripts))
      if (stride == kDynamic && subscript.factors[loop])
        sum = builder.createOrFold<arith::AddIOp>(
            sum, builder.multiply(builder.getStride(operand.value, dim),
                                  builder.getWord(subscript.factors[loop])));
    pointer.strides.push_back(sum);
  }
  return pointer;
}

static Value buildRange(HostBuilder &builder, const Kernel &kernel,
                        unsigned loop) {
  if (kernel.ranges[loop] != kDynamic)
    return builder.getWord(kernel.ranges[loop]);
  for (const Nest &member : kernel.fusion.getMembers())
    for (const NestOperand &operand : member.getOperands())
      for (auto [dim, subscript] : llvm::enumerate(operand.subscripts))
        if (subscript.getPlainLoop() == loop &&
            !kernel.op->isAncestor(
                Value(operand.value).getParentBlock()->getParentOp()))
          return builder.getSize(operand.value, dim);
  return {};
}

FailureOr<Operands> Operands::build(HostBuilder &builder, const Kernel &kernel,
                                    WeightPacker &packer) {
  Operands operands;
  for (unsigned loop : llvm::seq(kernel.ranges.size()))
    if (!operands.ranges.emplace_back(buildRange(builder, kernel, loop)))
      return kernel.op->emitOpError("has a loop whose range only its own "
                                    "buffers give");
  for (const Slot &slot : kernel.slots) {
    Pointer &pointer = operands.slots.emplace_back();
    if (!slot.isPacked) {
      pointer = slot.isInternal ? Pointer() : locateSlot(builder, slot);
      continue;
    }
    FailureOr<PackedWeights> weights = packer.pack(kernel, slot);
    if (failed(weights))
      return failure();
    pointer.start = builder.getAddress(memref::GetGlobalOp::create(
        builder, weights->global.getType(), weights->global.getName()));
    if (const WeightTiles &tiles = weights->tiles; tiles.trip)
      pointer.start = builder.offsetBy(
          pointer.start,
          builder.multiply(
              builder.createOrFold<arith::SubIOp>(
                  builder.toWord(tiles.trip), builder.getWord(tiles.firstTrip)),
              builder.getWord(weights->tileElements *
                              getElementSize(slot.element))));
    pointer.panelLanes = weights->panelLanes;
    for (int64_t stride : weights->strides)
      pointer.strides.push_back(builder.getWord(stride));
  }
  kernel.op->walk([&](memref::LoadOp load) {
    Pointer &pointer = operands.gathered[load.getMemRef()];
    if (pointer.start)
      return;
    pointer.start = builder.getAddress(load.getMemRef());
    for (int64_t dim = 0; dim < load.getMemRefType().getRank(); ++dim)
      pointer.strides.push_back(builder.getStride(load.getMemRef(), dim));
  });
  if (kernel.packedFactor)
    operands.scratch =
        builder.getAddress(cast<GroupOp>(kernel.op).getScratch());
  return operands;
}
