add_memplan_library(MemPlanPlan
  Assign.cpp
  BoundChecks.cpp
  Deallocations.cpp
  Import.cpp
  InlineCalls.cpp
  Instances.cpp
  Occupants.cpp
  PlacementErrors.cpp
  PlacementProblem.cpp
  PoolChooser.cpp
  PoolLedger.cpp
  PrintLifetimes.cpp
  MLIR LINK MemPlanAnalysis MemPlanSolver MemPlanSupport MemPlanTarget
  )
