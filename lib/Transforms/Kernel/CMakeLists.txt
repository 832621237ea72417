add_memplan_library(MemPlanKernelTransforms
  ChooseIndexWidth.cpp
  ImportWorkgroup.cpp
  InsertBarriers.cpp
  SharedUses.cpp
  MLIR LINK MemPlanAnalysis MemPlanVerify
  )
