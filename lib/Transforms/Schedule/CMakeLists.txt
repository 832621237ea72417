add_memplan_library(MemPlanSchedule
  Costs.cpp
  Expand.cpp
  FormGroups.cpp
  GatherSums.cpp
  KeysFirst.cpp
  LoopBuilder.cpp
  Stream.cpp
  MLIR LINK MemPlanAnalysis MemPlanTransformUtils
  )
