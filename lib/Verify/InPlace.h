//===- InPlace.h - When one op may overwrite what it reads ------*- C++ -*-===//

#ifndef MEMPLAN_VERIFY_INPLACE_H
#define MEMPLAN_VERIFY_INPLACE_H

#include "Verify/Views.h"

namespace memplan {

/// Whether `written` views an interval that lies `over` the one that `read`
/// views, and their op reads each old element just before it writes the new
/// one.
bool replacesInPlace(mlir::OpOperand &written, mlir::OpOperand &read,
                     Views &views);

} // namespace memplan

#endif // MEMPLAN_VERIFY_INPLACE_H
