//===- Print.h - Prints a buffer, for MLIR's printMemref calls --*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_PRINT_H
#define MEMPLAN_RUNTIME_PRINT_H

#include "Runtime/HostABI.h"
#include "memplan/Runtime/Status.h"

#include <functional>

namespace memplan::runtime::core {

using DeviceReader =
    std::function<Status(void *host, const void *from, int64_t bytes)>;

/// In the layout of MLIR's runner, so that tests written for it can be checked.
Status printBuffer(const MemPlanPrintSpec &spec, const DeviceReader &read);

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_PRINT_H
