add_memplan_library(MemPlanSolver
  CSVWriter.cpp
  Solver.cpp
  Validate.cpp
  LINK MemPlanRange
  )
