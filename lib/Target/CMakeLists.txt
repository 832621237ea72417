add_memplan_library(MemPlanTarget
  Chips.cpp
  Target.cpp
  MLIR LINK MemPlanRange
  )
