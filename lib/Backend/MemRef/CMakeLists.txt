add_memplan_library(MemPlanToMemRef
  ArenaNeeds.cpp
  ArenaStorage.cpp
  ArenaViews.cpp
  ConvertToMemRef.cpp
  Dma.cpp
  PoolImage.cpp
  ScaledOffsets.cpp
  MLIR LINK MemPlanAnalysis
  )
