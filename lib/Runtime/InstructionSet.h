//===- InstructionSet.h - Which version of CPU code runs --------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_INSTRUCTIONSET_H
#define MEMPLAN_RUNTIME_INSTRUCTIONSET_H

#include "Runtime/HostABI.h"
#include "memplan/Runtime/Status.h"

namespace memplan::runtime::core {

/// The best that this processor and its operating system have, up to the one
/// that $MEMPLAN_MAX_ISA names.
Result<MemPlanInstructionSet> chooseInstructionSet();

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_INSTRUCTIONSET_H
