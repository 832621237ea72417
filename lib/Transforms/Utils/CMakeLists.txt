add_memplan_library(MemPlanTransformUtils
  NestBuilder.cpp
  ViewBuilder.cpp
  MLIR LINK MemPlanAnalysis
  )
