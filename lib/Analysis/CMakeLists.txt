add_memplan_library(MemPlanAnalysis
  ArgumentAccess.cpp
  BufferFlow.cpp
  Calls.cpp
  Completion.cpp
  ElementAccess.cpp
  Lifetimes.cpp
  Ownership.cpp
  SizeBounds.cpp
  Timeline.cpp
  Uses.cpp
  WarpPattern.cpp
  MLIR LINK MemPlanDialect
  )
