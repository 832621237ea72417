add_memplan_library(MemPlanPlace
  Append.cpp
  Appender.cpp
  Assign.cpp
  DeclarePools.cpp
  Occupants.cpp
  PlacementErrors.cpp
  PlacementProblem.cpp
  PoolLedger.cpp
  Spill.cpp
  MLIR LINK MemPlanAnalysis MemPlanSolver MemPlanSupport MemPlanTarget
  )
