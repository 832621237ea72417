add_memplan_library(MemPlanPoolTransforms
  Append.cpp
  Appender.cpp
  DeclarePools.cpp
  Spill.cpp
  MLIR LINK MemPlanDialect MemPlanTarget
  )
