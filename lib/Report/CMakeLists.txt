add_memplan_library(MemPlanReport
  JSON.cpp
  Occupancy.cpp
  ReadKernels.cpp
  ReadPlan.cpp
  ReadPools.cpp
  Report.cpp
  Reporter.cpp
  Text.cpp
  MLIR LINK MemPlanDialect MemPlanSupport
  )
