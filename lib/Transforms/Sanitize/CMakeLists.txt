add_memplan_library(MemPlanSanitize
  CheckBuilder.cpp
  ReviewKernels.cpp
  Sanitize.cpp
  Shadow.cpp
  Tracking.cpp
  MLIR LINK MemPlanAnalysis MemPlanTarget MemPlanToMemRef
  )
