//===- Weights.cpp - Constants in the order that kernels read -------------===//

#include "Backend/CPU/Weights.h"

#include "Analysis/Memory/Alignment.h"
#include "Analysis/Memory/Views.h"
#include "Backend/Host/HostProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::cpu;

namespace {
/// One loop of a copy. Strides are in bytes.
struct CopyLoop {
  int64_t trips, from, to;
};
} // namespace

template <size_t Bytes>
static void copyElements(const char *from, char *to, ArrayRef<CopyLoop> loops) {
  const CopyLoop &loop = loops.front();
  for (int64_t trip = 0; trip < loop.trips;
       ++trip, from += loop.from, to += loop.to)
    if (loops.size() == 1)
      std::memcpy(to, from, Bytes);
    else
      copyElements<Bytes>(from, to, loops.drop_front());
}

std::optional<WeightTiles> WeightTiles::of(const Kernel &kernel,
                                           const Slot &slot) {
  const NestOperand &operand = *slot.operand;
  ViewOffset start = getViewOffset(operand.value);
  if (start.base != getRoot(operand.value) || start.factors.size() > 1)
    return std::nullopt;
  WeightTiles tiles{.first = start.constant};
  for (auto [subscript, stride] : llvm::zip(
           operand.subscripts, operand.getType().getStridesAndOffset().first))
    tiles.first += subscript.constant * stride;
  if (start.factors.empty())
    return tiles;

  tiles.trip = start.factors.begin()->first;
  tiles.step = start.factors.begin()->second;
  scf::ForOp loop = scf::getForInductionVarOwner(tiles.trip);
  if (!loop || tiles.step <= 0 || !getConstantIntValue(loop.getUpperBound()) ||
      !isZeroInteger(loop.getLowerBound()))
    return std::nullopt;
  // In the trips that would leave the constant, the kernel does not run.
  int64_t room = cast<MemRefType>(start.base.getType()).getNumElements(),
          all = room, elements = 1;
  for (auto [range, stride] : llvm::zip(kernel.ranges, slot.strides)) {
    room -= (range - 1) * stride;
    elements *= stride ? range : 1;
  }
  tiles.firstTrip =
      std::max<int64_t>(llvm::divideCeilSigned(-tiles.first, tiles.step), 0);
  tiles.count =
      std::min(*getConstantIntValue(loop.getUpperBound()),
               llvm::divideCeilSigned(room - tiles.first, tiles.step)) -
      tiles.firstTrip;
  tiles.first += tiles.firstTrip * tiles.step;
  // Tiles that overlap much would be stored many times.
  if (tiles.count <= 0 || tiles.count > 2 * all / elements)
    return std::nullopt;
  return tiles;
}

FailureOr<PackedWeights> WeightPacker::pack(const Kernel &kernel,
                                            const Slot &slot) {
  unsigned lanes = kernel.columns.front();
  int64_t columns = kernel.ranges[lanes], bytes = getElementSize(slot.element);
  const WeightTiles tiles = *WeightTiles::of(kernel, slot);
  PackedWeights weights{.tiles = tiles,
                        .panelLanes = std::min(columns, kPanelLanes)};
  weights.strides.resize(kernel.ranges.size());
  auto order = llvm::to_vector(llvm::concat<const unsigned>(
      kernel.outer, kernel.rows, kernel.columns, kernel.depth));
  int64_t size = weights.panelLanes;
  std::vector<int64_t> key = {tiles.first, tiles.step, tiles.count};
  SmallVector<CopyLoop> loops = {{0, slot.strides[lanes] * bytes, bytes}};
  for (unsigned loop : llvm::reverse(order)) {
    if (slot.strides[loop] == 0)
      continue;
    int64_t trips = kernel.ranges[loop];
    key.insert(key.end(), {trips, slot.strides[loop], loop == lanes});
    weights.strides[loop] = size;
    if (loop == lanes)
      trips = llvm::divideCeilSigned(trips, weights.panelLanes);
    else
      loops.insert(loops.begin(),
                   {trips, slot.strides[loop] * bytes, size * bytes});
    size *= trips;
  }
  weights.tileElements = size;
  loops.insert(loops.begin(), {tiles.count, tiles.step * bytes, size * bytes});
  size *= tiles.count;
  memref::GlobalOp source = slot.global;
  memref::GlobalOp &global = packed[{source, key}];
  weights.global = global;
  if (global)
    return weights;

  ElementsAttr value = source.getConstantInitValue();
  FailureOr<runtime::Blob> plain = packSegment(
      {value.getNumElements() * bytes, {{0, value, source.getLoc()}}});
  if (failed(plain))
    return failure();
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(size * bytes, bytes);
  std::ranges::fill(blob.getMutableData(), 0);
  auto *copy = bytes == 1   ? copyElements<1>
               : bytes == 2 ? copyElements<2>
               : bytes == 4 ? copyElements<4>
                            : copyElements<8>;
  for (int64_t column = 0; column < columns; column += weights.panelLanes) {
    loops.back().trips = std::min(weights.panelLanes, columns - column);
    copy(plain->get().data() +
             (tiles.first + column * slot.strides[lanes]) * bytes,
         blob.getMutableData().data() +
             column / weights.panelLanes * weights.strides[lanes] * bytes,
         loops);
  }
  OpBuilder builder(source.getContext());
  std::string name = (source.getName() + "_packed").str();
  weights.global = global = memref::GlobalOp::create(
      builder, source.getLoc(), name, builder.getStringAttr("private"),
      MemRefType::get(size, slot.element),
      DenseResourceElementsAttr::get(RankedTensorType::get(size, slot.element),
                                     name, std::move(blob)),
      /*constant=*/true, /*alignment=*/nullptr);
  table.insert(global, source->getIterator());
  return weights;
}
