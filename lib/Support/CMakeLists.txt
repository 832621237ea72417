add_subdirectory(Arrays)

add_memplan_library(MemPlanSupport
  Entry.cpp
  Files.cpp
  Nesting.cpp
  KernelSource.cpp
  MLIR LINK MemPlanRange
  )
