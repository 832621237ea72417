add_memplan_tool(memplan
  Command.cpp
  DiagnosticPrinter.cpp
  Flags.cpp
  Main.cpp
  Model.cpp
  Plan.cpp
  Progress.cpp
  Solve.cpp
  SolveResult.cpp
  MLIR LINK
  MemPlanPipelines
  MemPlanReport
  MemPlanSolver
  MemPlanSupport
  )
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_VERSION="${PROJECT_VERSION}")
