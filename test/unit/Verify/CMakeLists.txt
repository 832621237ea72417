add_memplan_unittest(VerifyTests
  AppendTest.cpp
  StateTreeTest.cpp
  MLIR LINK MemPlanPlace MemPlanVerify
  )
