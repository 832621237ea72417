//===- Shadow.cpp - The sanitizer's run-time state ------------------------===//

#include "Transforms/Sanitize/Shadow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

Shadow::Shadow(CheckBuilder &builder, int64_t rows)
    : builder(builder), rows(rows),
      table(builder.allocateCells(rows, ColumnCount)),
      counter(builder.allocateCells(1, 1)) {
  store(builder.index(INT64_MAX), builder.index(0), EndAddress);
}

Value Shadow::load(Value row, Column column) {
  return builder.loadCell(table, row, column);
}

void Shadow::store(Value value, Value row, Column column) {
  builder.storeCell(value, table, row, column);
}

Tag Shadow::createTag(const TrackedBuffer &buffer, Value slot) {
  Value zero = builder.index(0), bytes = builder.index(buffer.slotBytes);
  Tag tag{builder.add(slot, builder.index(buffer.firstRow)),
          builder.add(builder.loadCell(counter, zero, 0), builder.index(1))};
  builder.storeCell(tag.serial, counter, zero, 0);
  Value first =
      builder.add(builder.multiply(slot, bytes), builder.index(buffer.offset));
  store(builder.index(buffer.pool), tag.row, Pool);
  store(first, tag.row, FirstByte);
  store(builder.add(first, bytes), tag.row, EndByte);
  return tag;
}

void Shadow::setDonor(Tag tag, Tag donor) { store(donor.row, tag.row, Donor); }

Value Shadow::isRowOf(Value row, const TrackedBuffer &buffer) {
  Value first = builder.index(buffer.firstRow);
  if (buffer.slots == 1)
    return builder.equal(row, first);
  return builder.both(
      builder.atMost(first, row),
      builder.less(row, builder.index(buffer.firstRow + buffer.slots)));
}

Value Shadow::isFresh(Tag tag) {
  return builder.less(load(tag.row, Holder), tag.serial);
}

void Shadow::claim(Tag tag) {
  Value pool = load(tag.row, Pool), donor = load(tag.row, Donor);
  Value first = load(tag.row, FirstByte), end = load(tag.row, EndByte);
  Value zero = builder.index(0);
  builder.buildLoop(builder.index(1), builder.index(rows), [&](Value other) {
    Value thief = load(other, Thief);
    Value loses = builder.equal(thief, zero);
    loses = builder.both(loses, builder.differ(other, donor));
    loses = builder.both(loses, builder.equal(load(other, Pool), pool));
    loses = builder.both(loses, builder.less(load(other, FirstByte), end));
    loses = builder.both(loses, builder.less(first, load(other, EndByte)));
    store(arith::SelectOp::create(builder, loses, tag.row, thief), other,
          Thief);
  });
  store(tag.serial, tag.row, Holder);
  store(zero, tag.row, Thief);
}

void Shadow::finishInPlace(Tag tag) {
  Value donor = load(tag.row, Donor);
  Value hasClaimed = builder.equal(load(tag.row, Holder), tag.serial);
  builder.buildIf(
      builder.both(hasClaimed, builder.differ(donor, builder.index(0))),
      [&] { store(tag.row, donor, Thief); });
}

Value Shadow::getThief(Tag tag) {
  Value isLatest = builder.equal(load(tag.row, Holder), tag.serial);
  return arith::SelectOp::create(builder, isLatest, load(tag.row, Thief),
                                 tag.row);
}

void Shadow::setAddresses(Tag tag, AddressRange range) {
  store(range.begin, tag.row, BeginAddress);
  store(range.end, tag.row, EndAddress);
}

Value Shadow::isOutside(Tag tag, AddressRange range) {
  Value isBelow = builder.less(range.begin, load(tag.row, BeginAddress));
  Value isAbove = builder.less(load(tag.row, EndAddress), range.end);
  return builder.both(builder.either(isBelow, isAbove),
                      builder.differ(range.begin, range.end));
}
