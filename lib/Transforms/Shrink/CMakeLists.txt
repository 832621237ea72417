add_memplan_library(MemPlanShrink
  FunctionShrinker.cpp
  InPlace.cpp
  Layout.cpp
  Merge.cpp
  Precompute.cpp
  Prune.cpp
  Recompute.cpp
  Reorder.cpp
  Sequence.cpp
  Shrink.cpp
  SkipRows.cpp
  Split.cpp
  Uniform.cpp
  WriteThrough.cpp
  MLIR LINK
  MemPlanAnalysis
  MemPlanSchedule MemPlanTransformUtils
  )
