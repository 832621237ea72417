add_memplan_unittest(ShrinkTests
  SequenceTest.cpp
  MLIR LINK MemPlanShrink
  )
