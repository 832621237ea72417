add_memplan_unittest(ArraysTests ArraysTest.cpp MLIR LINK MemPlanArrays)
