add_memplan_library(MemPlanPlace
  Append.cpp
  Appender.cpp
  Assign.cpp
  DeclarePools.cpp
  Occupants.cpp
  Outsiders.cpp
  PlacementErrors.cpp
  PlacementProblem.cpp
  PoolLedger.cpp
  Spill.cpp
  MLIR LINK MemPlanAnalysis MemPlanSolver MemPlanSupport MemPlanTarget
  )
