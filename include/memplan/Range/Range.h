//===- Range.h - The range rule ---------------------------------*- C++ -*-===//
//
// `checkRange` is the one function that decides whether a range of a pool is
// legal. With M the largest address that the format can encode:
//
//   reserved = size rounded up to the granule
//   start    = base + offset, a multiple of the granule and of the alignment
//   legal when start <= M and reserved <= M - start
//
// All ranges are half-open. Offsets and capacities leave the base out.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_RANGE_RANGE_H
#define MEMPLAN_RANGE_RANGE_H

#include "memplan/Range/CheckedInt.h"
#include "memplan/Range/Kind.h"

#include <string>
#include <utility>
#include <variant>

namespace memplan {

/// The byte addresses that a descriptor's field can encode.
struct AddressFormat {
  int64_t maxAddress = kMaxBytes;
  /// Above zero for a field that counts from an external base.
  int64_t minAddress = 0;
  /// The field counts lines of this many bytes, so a start is a multiple of it.
  int64_t unit = 1;
  /// The last byte must be representable, and not the exclusive end.
  bool lastByteOnly = false;

  /// The format of a field of 1 to 64 `bits` that counts `unit`s from `origin`.
  static AddressFormat ofWidth(unsigned bits, int64_t unit = 1,
                               bool isSigned = false, int64_t origin = 0);

  /// The largest exclusive end that a range may have.
  int64_t getEndLimit() const;

  bool operator==(const AddressFormat &) const = default;
};

/// The limits that every range of one pool obeys.
struct PoolRules {
  AddressFormat format;
  int64_t granule = 1;
  /// The address, as descriptors see it, of offset zero.
  int64_t base = 0;
  std::optional<int64_t> capacity;
  /// Whether the capacity is the chip's or the deployment's.
  Kind capacityKind = Kind::LocalCapacityExceeded;

  bool operator==(const PoolRules &) const = default;
};

/// What a buffer asks for.
struct Request {
  CheckedInt size;
  int64_t alignment = 1;
};

/// A legal range.
struct Range {
  int64_t offset = 0;
  int64_t size = 0;
  /// The size rounded up to the granule.
  int64_t reserved = 0;

  int64_t getEnd() const { return offset + reserved; }
  bool operator==(const Range &) const = default;
};

/// Why a range is not legal.
struct Violation {
  Kind kind;
  /// The numbers that check it by hand. It completes a sentence whose subject
  /// is the buffer: "needs 21 bytes, 30 after rounding to 10, ...".
  std::string detail;
  /// The address or capacity that was passed, for the kinds that have one.
  std::optional<int64_t> limit;
};

/// A range, or the reason that there is none.
class [[nodiscard]] RangeResult {
public:
  RangeResult(Range range) : outcome(range) {}
  RangeResult(Violation violation) : outcome(std::move(violation)) {}

  explicit operator bool() const { return outcome.index() == 0; }
  const Range &operator*() const { return *std::get_if<Range>(&outcome); }
  const Range *operator->() const { return std::get_if<Range>(&outcome); }
  const Violation &getViolation() const {
    return *std::get_if<Violation>(&outcome);
  }

private:
  std::variant<Range, Violation> outcome;
};

/// Checks the rules themselves, such as a granule of zero or a negative base.
std::optional<Violation> checkRules(const PoolRules &rules);

/// The range rule. Of several faults it reports the first of: invalid size,
/// invalid alignment, overflow, unrepresentable address, capacity, misaligned.
RangeResult checkRange(const PoolRules &rules, CheckedInt offset,
                       Request request);

/// Applies the range rule at the first suitably aligned offset from `floor` on.
RangeResult checkFirstRange(const PoolRules &rules, CheckedInt floor,
                            Request request);

} // namespace memplan

#endif // MEMPLAN_RANGE_RANGE_H
