//===- SimDriver.cpp - The simulator as a loadable driver -----------------===//

#include "Simulator/Simulator.h"

/// What a compiled model looks for in the library that $MEMPLAN_DRIVER names.
extern "C" const memplan::runtime::Driver *memplanSimulatorDriver() {
  return &memplan::sim::getDriver();
}
