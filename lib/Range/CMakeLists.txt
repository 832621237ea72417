add_memplan_library(MemPlanRange
  Allocator.cpp
  Kind.cpp
  Range.cpp
  Units.cpp
  )
