//===- Tags.cpp - Which buffer a value is, at run time --------------------===//

#include "Transforms/Sanitize/Tags.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

Value memplan::buildRawBytes(CheckBuilder &builder, const TrackedBuffer &buffer,
                             int64_t count) {
  PoolOp pool = buffer.poolOp;
  auto type = MemRefType::get({count}, builder.getI8Type(), AffineMap(),
                              pool.getSpaceAttr());
  auto bytes = IntervalOp::create(builder, type, FlatSymbolRefAttr::get(pool));
  bytes.setOffset(buffer.offset);
  return bytes;
}

Tags::Tags(CheckBuilder &builder, Shadow &shadow, const Tracking &tracking)
    : builder(builder), shadow(shadow), tracking(tracking) {
  const BufferFlow &flow = tracking.getFlow();
  DenseMap<Value, int64_t> cellOf;
  for (Value value : tracking.getValues()) {
    Operation *op = value.getDefiningOp();
    if (!flow.getNode(value).isOrigin &&
        (!op || (op->getNumRegions() && !hasOpaqueRegions(op))))
      cellOf.try_emplace(value, cellOf.size());
  }
  Value cells =
      cellOf.empty() ? Value() : builder.allocateCells(cellOf.size(), 2);

  for (Value value : tracking.getValues()) {
    if (cellOf.contains(value)) {
      builder.setInsertionPointAfterValue(value);
      Value cell = builder.index(cellOf[value]);
      tags[value] = {builder.loadCell(cells, cell, 0),
                     builder.loadCell(cells, cell, 1)};
    } else if (std::optional<Tag> tag = derive(value)) {
      tags[value] = *tag;
    }
  }
  for (const auto &[source, node] : flow.getNodes()) {
    for (auto [use, target] : node.edges) {
      if (!cellOf.contains(target))
        continue;
      builder.startBefore(use->getOwner());
      Value cell = builder.index(cellOf[target]);
      Tag tag = getOrUntracked(source);
      builder.storeCell(tag.row, cells, cell, 0);
      builder.storeCell(tag.serial, cells, cell, 1);
    }
  }
}

std::optional<Tag> Tags::find(Value value) const {
  auto found = tags.find(value);
  return found == tags.end() ? std::nullopt : std::optional(found->second);
}

Tag Tags::getOrUntracked(Value value) {
  return find(value).value_or(Tag{builder.index(0), builder.index(0)});
}

Tag Tags::tagAllocation(const TrackedBuffer &buffer) {
  Value memref = buffer.op->getResult(0);
  builder.startAfter(buffer.op);
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(builder, memref);
  Value bytes = builder.index(buffer.slotBytes), slot = builder.index(0);
  if (buffer.slots > 1) {
    Value first = memref::ExtractAlignedPointerAsIndexOp::create(
        builder, buildRawBytes(builder, buffer, 1));
    slot =
        arith::DivUIOp::create(builder, builder.subtract(base, first), bytes);
    builder.forbid(builder.atMost(builder.index(buffer.slots), slot),
                   "[out-of-bounds] " + buffer.describe() +
                       " is given a slot that it does not have");
  }
  Tag tag = shadow.createTag(buffer, slot);
  std::optional<AddressRange> range = buildSpan(builder, memref);
  shadow.setAddresses(tag,
                      {base, range ? range->end : builder.add(base, bytes)});
  if (Value donor = buffer.getDonor())
    shadow.setDonor(tag, getOrUntracked(donor));
  return tag;
}

std::optional<Tag> Tags::derive(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions())
    return std::nullopt;
  for (const TrackedBuffer *buffer : tracking.getCandidates(value))
    if (buffer->op == op)
      return tagAllocation(*buffer);
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    builder.startBefore(op);
    Tag first = getOrUntracked(select.getTrueValue());
    Tag second = getOrUntracked(select.getFalseValue());
    auto choose = [&](Value lhs, Value rhs) -> Value {
      return arith::SelectOp::create(builder, select.getCondition(), lhs, rhs);
    };
    return Tag{choose(first.row, second.row),
               choose(first.serial, second.serial)};
  }
  const BufferFlow::Node &node = tracking.getFlow().getNode(value);
  bool isForwarded =
      !node.isOrigin || isa<DescriptorOp, TensorMapOp, TextureOp>(op);
  return isForwarded && node.sources.size() == 1 ? find(node.sources.front())
                                                 : std::nullopt;
}
