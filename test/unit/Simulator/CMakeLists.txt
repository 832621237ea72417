add_memplan_unittest(SimulatorTests
  AsyncTest.cpp
  ChecksTest.cpp
  DriverTest.cpp
  Harness.cpp
  InstructionsTest.cpp
  MLIR LINK MemPlanSimulator
  )
