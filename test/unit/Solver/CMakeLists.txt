add_memplan_unittest(SolverTests
  CSVTest.cpp
  PropertyTest.cpp
  SolverTest.cpp
  LINK MemPlanSolver
  )
