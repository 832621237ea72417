add_memplan_tool(memplan
  Command.cpp
  Compile.cpp
  DiagnosticPrinter.cpp
  Flags.cpp
  Main.cpp
  Model.cpp
  Plan.cpp
  Progress.cpp
  Solve.cpp
  SolveResult.cpp
  Run.cpp
  MLIR LINK
  MemPlanCompiler
  MemPlanSolver
  )
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_VERSION="${PROJECT_VERSION}")
