add_memplan_library(MemPlanPoolTransforms
  DeclarePools.cpp
  MLIR LINK MemPlanDialect MemPlanTarget
  )
