//===- Shadow.h - The sanitizer's run-time state ----------------*- C++ -*-===//
//
// The state is a table on the host's stack, with a row for each slot of each
// buffer. It is apart from the arena, which may be on a device. Row 0 stands
// for every buffer that is not tracked, and passes every check.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SANITIZE_SHADOW_H
#define MEMPLAN_TRANSFORMS_SANITIZE_SHADOW_H

#include "Transforms/Sanitize/CheckBuilder.h"
#include "Transforms/Sanitize/Tracking.h"

namespace memplan {

/// Names one run of an allocation.
struct Tag {
  mlir::Value row;
  /// Counts the runs of all allocations from 1. In row 0 it is 0.
  mlir::Value serial;
};

class Shadow {
public:
  /// The builder must be at the start of the function.
  Shadow(CheckBuilder &builder, int64_t rows);

  /// Notes a new run of an allocation, which has taken no bytes yet.
  Tag createTag(const TrackedBuffer &buffer, mlir::Value slot);
  void setDonor(Tag tag, Tag donor);
  /// Whether `row` is one of the slots of `buffer`.
  mlir::Value isRowOf(mlir::Value row, const TrackedBuffer &buffer);

  /// Whether the buffer has had no access.
  mlir::Value isFresh(Tag tag);
  /// Gives the buffer its bytes, from all that have them but its donor.
  void claim(Tag tag);
  /// Takes the donor's bytes too, if the buffer has claimed its own.
  void finishInPlace(Tag tag);

  /// The row that has taken the buffer's bytes: 0 if none has, and its own if
  /// a later run of its allocation has.
  mlir::Value getThief(Tag tag);

  void setAddresses(Tag tag, AddressRange range);
  mlir::Value isOutside(Tag tag, AddressRange range);

private:
  enum Column {
    /// The serial number of the last run that claimed the row's bytes.
    Holder,
    /// The row that has taken them since.
    Thief,
    /// The row's bytes, and the row of the buffer that it is `over`.
    Pool,
    FirstByte,
    EndByte,
    Donor,
    /// The addresses of the last run's memref.
    BeginAddress,
    EndAddress,
    ColumnCount
  };

  mlir::Value load(mlir::Value row, Column column);
  void store(mlir::Value value, mlir::Value row, Column column);

  CheckBuilder &builder;
  int64_t rows;
  mlir::Value table, counter;
};

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_SANITIZE_SHADOW_H
