add_memplan_unittest(SupportTests
  FilesTest.cpp
  MLIR LINK MemPlanSupport
  )
