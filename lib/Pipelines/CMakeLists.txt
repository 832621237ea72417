add_memplan_library(MemPlanPipelines
  Fit.cpp
  PipelineOptions.cpp
  Pipelines.cpp
  Registration.cpp
  Stages.cpp
  MLIR LINK
  MemPlanBufferize
  MemPlanShrink
  MemPlanDialect
  MemPlanPlan
  MemPlanReport
  MemPlanSanitize
  MemPlanToMemRef
  MemPlanPoolTransforms
  MemPlanVerify
  )
