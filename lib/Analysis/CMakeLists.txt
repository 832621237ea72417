add_memplan_library(MemPlanAnalysis
  BufferFlow.cpp
  Calls.cpp
  Completion.cpp
  Lifetimes.cpp
  SizeBounds.cpp
  Timeline.cpp
  Uses.cpp
  MLIR LINK MemPlanDialect
  )
