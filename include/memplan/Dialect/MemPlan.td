//===- MemPlan.td - The whole dialect ----------------------*- tablegen -*-===//

#ifndef MEMPLAN_DIALECT_MEMPLAN_TD
#define MEMPLAN_DIALECT_MEMPLAN_TD

include "memplan/Dialect/BufferOps.td"
include "memplan/Dialect/DescriptorOps.td"
include "memplan/Dialect/DmaOps.td"
include "memplan/Dialect/GroupOps.td"
include "memplan/Dialect/PoolOps.td"
include "memplan/Dialect/Records.td"

#endif // MEMPLAN_DIALECT_MEMPLAN_TD
