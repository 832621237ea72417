add_memplan_library(MemPlanShrink
  Chain.cpp
  ChainPasses.cpp
  FunctionShrinker.cpp
  InPlace.cpp
  Merge.cpp
  Recompute.cpp
  Reorder.cpp
  Shrink.cpp
  Split.cpp
  TileChains.cpp
  Uniform.cpp
  WriteThrough.cpp
  MLIR LINK
  MemPlanAnalysis
  MemPlanTransformUtils
  )
