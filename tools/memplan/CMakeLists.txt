add_memplan_tool(memplan
  Check.cpp
  Command.cpp
  Compilation.cpp
  Compile.cpp
  Device.cpp
  DiagnosticPrinter.cpp
  Flags.cpp
  Main.cpp
  Model.cpp
  Plan.cpp
  Progress.cpp
  Solve.cpp
  SolveResult.cpp
  Run.cpp
  Values.cpp
  MLIR LINK
  MemPlanPackaging
  MemPlanPipelines
  MemPlanReport
  MemPlanSolver
  MemPlanRunner
  MemPlanSimulator
  MemPlanSupport
  )
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_VERSION="${PROJECT_VERSION}")
