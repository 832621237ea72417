add_memplan_library(MemPlanBufferize
  Bufferize.cpp
  Prepare.cpp
  MLIR LINK
  MemPlanAnalysis
  )
