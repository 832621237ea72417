add_memplan_library(MemPlanWorkgroup
  ChooseIndexWidth.cpp
  ImportWorkgroup.cpp
  InsertBarriers.cpp
  SharedUses.cpp
  MLIR LINK MemPlanAnalysis MemPlanVerify
  )
