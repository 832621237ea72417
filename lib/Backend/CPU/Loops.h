//===- Loops.h - A kernel's loops around its blocks -------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CPU_LOOPS_H
#define MEMPLAN_BACKEND_CPU_LOOPS_H

#include "Backend/CPU/KernelBuilder.h"
#include "Backend/CPU/Operands.h"

namespace memplan::cpu {

/// The vector registers of one version of the code.
struct VectorUnit {
  int64_t bytes, registers;
};

/// Emits the share of a kernel that one of `tasks` does. No element's
/// arithmetic depends on how many there are.
void emitLoops(KernelBuilder &builder, const Kernel &kernel,
               const Operands &operands, VectorUnit unit, int64_t tasks);

} // namespace memplan::cpu

#endif // MEMPLAN_BACKEND_CPU_LOOPS_H
