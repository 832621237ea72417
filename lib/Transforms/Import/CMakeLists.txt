add_memplan_library(MemPlanImport
  BoundChecks.cpp
  CheckShapes.cpp
  Deallocations.cpp
  Import.cpp
  InlineCalls.cpp
  Instances.cpp
  PoolChooser.cpp
  PrintLifetimes.cpp
  Scaling.cpp
  Temporaries.cpp
  Transfers.cpp
  MLIR LINK MemPlanAnalysis MemPlanTransformUtils MemPlanTarget
  )
