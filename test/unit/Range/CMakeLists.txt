add_memplan_unittest(RangeTests
  AllocatorTest.cpp
  RangeTest.cpp
  UnitsTest.cpp
  LINK MemPlanRange
  )
