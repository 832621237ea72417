//===- Shadow.h - The sanitizer's run-time state ----------------*- C++ -*-===//
//
// Each run of an allocation has a tag: a serial number times the number of
// rows, plus its row. So later runs have larger tags, and 0 is no tracked
// buffer. The state is a table on the host's stack, with a row for each slot of
// each buffer. It is apart from the arena, which may be on a device.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SANITIZE_SHADOW_H
#define MEMPLAN_TRANSFORMS_SANITIZE_SHADOW_H

#include "Transforms/Sanitize/CheckBuilder.h"
#include "Transforms/Sanitize/Tracking.h"

namespace memplan {

class Shadow {
public:
  /// The builder must be at the start of the function.
  Shadow(CheckBuilder &builder, int64_t rows);

  /// Notes a new run of an allocation, which has taken no bytes yet.
  mlir::Value createTag(const TrackedBuffer &buffer, mlir::Value slot);
  mlir::Value isTagOf(mlir::Value tag, const TrackedBuffer &buffer);
  mlir::Value getSlot(mlir::Value tag, const TrackedBuffer &buffer);

  /// Whether the buffer has had no access.
  mlir::Value isFresh(mlir::Value tag);
  /// Gives the buffer its bytes, from all that have them but its donor.
  void claim(const TrackedBuffer &buffer, mlir::Value tag);
  /// Takes the donor's bytes too, if `buffer` has claimed its own.
  void finishInPlace(const TrackedBuffer &buffer, mlir::Value tag);

  /// Whether the allocation has not run again and used the same slot.
  mlir::Value isLatest(mlir::Value tag);
  /// Whether no buffer has taken its bytes, or just not `thief`.
  mlir::Value isIntact(mlir::Value tag);
  mlir::Value isNotTakenBy(mlir::Value tag, const TrackedBuffer &thief);

  void setAddresses(mlir::Value tag, AddressRange range);
  mlir::Value contains(mlir::Value tag, AddressRange range);

private:
  enum Column {
    /// The tag of the last run that claimed the row's bytes.
    Holder,
    /// 0, or one more than the first row of the buffer that took them since.
    Thief,
    /// The bytes that it claimed.
    Pool,
    FirstByte,
    EndByte,
    /// The addresses of the last run's memref.
    BeginAddress,
    EndAddress,
    ColumnCount
  };

  mlir::Value getRow(mlir::Value tag);
  mlir::Value getCell(mlir::Value row, Column column);
  mlir::Value load(mlir::Value row, Column column);
  void store(mlir::Value value, mlir::Value row, Column column);

  CheckBuilder &builder;
  int64_t rows;
  mlir::Value table, serial;
};

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_SANITIZE_SHADOW_H
