//===- Shadow.cpp - The sanitizer's run-time state ------------------------===//

#include "Transforms/Sanitize/Shadow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

Shadow::Shadow(CheckBuilder &builder, int64_t rows)
    : builder(builder), rows(rows),
      table(builder.allocateCells(rows * ColumnCount)),
      serial(builder.allocateCells(1)) {}

Value Shadow::getCell(Value row, Column column) {
  return builder.add(row, builder.index(column * rows));
}

Value Shadow::load(Value row, Column column) {
  return memref::LoadOp::create(builder, table, getCell(row, column));
}

void Shadow::store(Value value, Value row, Column column) {
  memref::StoreOp::create(builder, value, table, getCell(row, column));
}

Value Shadow::createTag(const TrackedBuffer &buffer, Value slot) {
  Value zero = builder.index(0);
  Value next = builder.add(memref::LoadOp::create(builder, serial, zero),
                           builder.index(rows));
  memref::StoreOp::create(builder, next, serial, zero);
  return builder.add(next, builder.add(slot, builder.index(buffer.firstRow)));
}

Value Shadow::getRow(Value tag) {
  return arith::RemUIOp::create(builder, tag, builder.index(rows));
}

Value Shadow::isFresh(Value tag) {
  return builder.less(load(getRow(tag), Holder), tag);
}

/// Whether `row` is one of the slots of `buffer`.
static Value isRowOf(CheckBuilder &builder, Value row,
                     const TrackedBuffer &buffer) {
  return builder.both(
      builder.atMost(builder.index(buffer.firstRow), row),
      builder.less(row, builder.index(buffer.firstRow + buffer.slots)));
}

Value Shadow::isTagOf(Value tag, const TrackedBuffer &buffer) {
  return builder.both(builder.differ(tag, builder.index(0)),
                      isRowOf(builder, getRow(tag), buffer));
}

Value Shadow::getSlot(Value tag, const TrackedBuffer &buffer) {
  if (buffer.slots == 1)
    return builder.index(0);
  return builder.subtract(getRow(tag), builder.index(buffer.firstRow));
}

void Shadow::claim(const TrackedBuffer &buffer, Value tag) {
  Value bytes = builder.index(buffer.slotBytes), zero = builder.index(0);
  Value pool = builder.index(buffer.pool);
  Value first = builder.add(builder.multiply(getSlot(tag, buffer), bytes),
                            builder.index(buffer.offset));
  Value end = builder.add(first, bytes);
  builder.buildLoop(zero, builder.index(rows), [&](Value other) {
    Value loses = builder.equal(load(other, Thief), zero);
    loses = builder.both(loses, builder.equal(load(other, Pool), pool));
    loses = builder.both(loses, builder.less(load(other, FirstByte), end));
    loses = builder.both(loses, builder.less(first, load(other, EndByte)));
    if (buffer.donor) {
      Value isDonor = isRowOf(builder, other, *buffer.donor);
      loses = builder.both(loses, builder.differ(isDonor, loses));
    }
    builder.buildIf(loses, [&] {
      store(builder.index(buffer.firstRow + 1), other, Thief);
    });
  });
  Value row = getRow(tag);
  store(tag, row, Holder);
  store(zero, row, Thief);
  store(pool, row, Pool);
  store(first, row, FirstByte);
  store(end, row, EndByte);
}

void Shadow::finishInPlace(const TrackedBuffer &buffer, Value tag) {
  builder.buildIf(isLatest(tag), [&] {
    store(builder.index(buffer.firstRow + 1),
          builder.index(buffer.donor->firstRow), Thief);
  });
}

Value Shadow::isLatest(Value tag) {
  return builder.equal(load(getRow(tag), Holder), tag);
}

Value Shadow::isIntact(Value tag) {
  return builder.equal(load(getRow(tag), Thief), builder.index(0));
}

Value Shadow::isNotTakenBy(Value tag, const TrackedBuffer &thief) {
  return builder.differ(load(getRow(tag), Thief),
                        builder.index(thief.firstRow + 1));
}

void Shadow::setAddresses(Value tag, AddressRange range) {
  Value row = getRow(tag);
  store(range.begin, row, BeginAddress);
  store(range.end, row, EndAddress);
}

Value Shadow::contains(Value tag, AddressRange range) {
  Value row = getRow(tag);
  Value startsInside = builder.atMost(load(row, BeginAddress), range.begin);
  Value endsInside = builder.atMost(range.end, load(row, EndAddress));
  return builder.either(builder.both(startsInside, endsInside),
                        builder.equal(range.begin, range.end));
}
