//===- Checksum.h - Detecting damaged bytes ---------------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_CHECKSUM_H
#define MEMPLAN_RUNTIME_CHECKSUM_H

#include <cstdint>
#include <string_view>

namespace memplan::runtime {

/// Changes whenever any one aligned 8-byte word does. It guards against
/// accidents, not against forgery.
uint64_t computeChecksum(std::string_view bytes);

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_CHECKSUM_H
