//===- Units.h - Sizes as people write them ---------------------*- C++ -*-===//

#ifndef MEMPLAN_RANGE_UNITS_H
#define MEMPLAN_RANGE_UNITS_H

#include "memplan/Range/CheckedInt.h"

#include <string>
#include <string_view>

namespace memplan {

/// Reads `65536`, `0x10000`, `64KiB` or `1.5MiB`. Returns nothing if the text
/// is not a whole number of bytes. A negative or overflowing size is returned,
/// for the range rule to refuse with the right kind.
std::optional<CheckedInt> parseSize(std::string_view text);

/// Why `parseSize` gives nothing for `text`. It completes "it ...".
std::string explainBadSize(std::string_view text);

/// Writes `512 B` or `1.50 MiB`.
std::string formatSize(int64_t bytes);

} // namespace memplan

#endif // MEMPLAN_RANGE_UNITS_H
