add_memplan_library(MemPlanPipelines
  PipelineOptions.cpp
  Pipelines.cpp
  Registration.cpp
  Stages.cpp
  MLIR LINK
  MemPlanBufferize
  MemPlanDialect
  MemPlanPlan
  MemPlanReport
  MemPlanSanitize
  MemPlanToMemRef
  MemPlanPoolTransforms
  MemPlanVerify
  )
