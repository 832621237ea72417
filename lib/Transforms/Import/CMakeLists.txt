add_memplan_library(MemPlanImport
  BoundChecks.cpp
  Deallocations.cpp
  Import.cpp
  InlineCalls.cpp
  Instances.cpp
  PoolChooser.cpp
  PrintLifetimes.cpp
  MLIR LINK MemPlanAnalysis MemPlanTarget
  )
