add_memplan_library(MemPlanArrays
  Array.cpp
  Compare.cpp
  Npy.cpp
  MLIR LINK
  MemPlanRange
  )
