add_memplan_library(MemPlanSupport
  Entry.cpp
  Files.cpp
  Nesting.cpp
  MLIR LINK MemPlanRange
  )
