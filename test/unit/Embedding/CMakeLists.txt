add_memplan_unittest(EmbeddingTests
  AsyncOpTest.cpp
  MLIR LINK MemPlanPipelines
  )
