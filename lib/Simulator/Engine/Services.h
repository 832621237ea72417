//===- Services.h - Instructions that keep no state -------------*- C++ -*-===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_SERVICES_H
#define MEMPLAN_SIMULATOR_ENGINE_SERVICES_H

#include "Simulator/Engine/Memory.h"

namespace memplan::sim {

/// By lane; null for a lane that takes no part.
using WarpCalls = std::array<const Call *, kWarpSize>;

/// The lanes that a warp instruction waits for, unless they have exited.
uint32_t getMemberMask(const Call &call);

/// Runs a warp instruction, which all of `calls` have reached.
void runWarpInstruction(const WarpCalls &calls, Memory &memory);
void loadMatrices(const WarpCalls &calls, Memory &memory);
void storeMatrices(const WarpCalls &calls, Memory &memory);
void multiplyMatrices(const WarpCalls &calls);
/// The `index`th number of a register that holds inputs of `type`.
float getElement(Variant type, uint32_t bits, unsigned index);

void sampleTexture(const Call &call, Memory &memory);
void printFormatted(const Call &call, Memory &memory);
void failAssertion(const Call &call, Memory &memory);

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_SERVICES_H
