add_memplan_library(MemPlanWorkgroup
  ImportWorkgroup.cpp
  InsertBarriers.cpp
  SharedUses.cpp
  MLIR LINK MemPlanAnalysis
  )
