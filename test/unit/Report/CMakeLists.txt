add_memplan_unittest(ReportTests
  OccupancyTest.cpp
  MLIR LINK MemPlanReport
  )
