add_memplan_library(MemPlanSanitize
  CheckBuilder.cpp
  ReviewKernels.cpp
  Sanitize.cpp
  Shadow.cpp
  Tags.cpp
  Tracking.cpp
  MLIR LINK MemPlanAnalysis MemPlanTarget
  )
