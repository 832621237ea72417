//===- CpuDriver.h - The driver table for CPU models ------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_CPUDRIVER_H
#define MEMPLAN_RUNTIME_CPUDRIVER_H

#include "Runtime/Driver.h"

namespace memplan::runtime {

/// A device whose memory is the host's, and whose work is done as it is queued,
/// so that CPU models share the rest of the runtime. It has no modules,
/// kernels, graphs, tensor maps or textures.
const Driver &getCpuDriver();

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_CPUDRIVER_H
