add_memplan_unittest(SimulatorTests
  ChecksTest.cpp
  Harness.cpp
  MLIR LINK MemPlanSimulator
  )
