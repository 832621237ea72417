add_memplan_library(MemPlanTransformUtils
  NestBuilder.cpp
  StepOrder.cpp
  UnusedOutputs.cpp
  ViewBuilder.cpp
  MLIR LINK MemPlanAnalysis
  )
