add_memplan_library(MemPlanSchedule
  Costs.cpp
  Expand.cpp
  FillPools.cpp
  FormGroups.cpp
  GatherLarge.cpp
  GatherSums.cpp
  KeysFirst.cpp
  LoopBuilder.cpp
  OpTiling.cpp
  Residency.cpp
  Stream.cpp
  TileLoops.cpp
  Traffic.cpp
  Transfers.cpp
  MLIR LINK MemPlanAnalysis MemPlanTransformUtils
  )
