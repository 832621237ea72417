//===- Multiples.h - What an address is sure to divide by -------*- C++ -*-===//

#ifndef MEMPLAN_VERIFY_MULTIPLES_H
#define MEMPLAN_VERIFY_MULTIPLES_H

#include "Verify/Program.h"

namespace memplan {

/// Whether the first element of `view` always lies at a multiple of
/// `alignment`. Arguments and globals are taken to obey their pool's granule.
bool isAlignedTo(mlir::Value view, int64_t alignment, ModuleFacts &facts);

} // namespace memplan

#endif // MEMPLAN_VERIFY_MULTIPLES_H
