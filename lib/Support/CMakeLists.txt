add_memplan_library(MemPlanSupport
  Entry.cpp
  Files.cpp
  MLIR LINK MemPlanRange
  )
