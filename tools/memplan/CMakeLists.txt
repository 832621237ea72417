# The Python package holds the command too.
add_library(MemPlanCommand STATIC)
memplan_configure_target(MemPlanCommand
  Command.cpp
  Compile.cpp
  DiagnosticPrinter.cpp
  Dispatch.cpp
  Flags.cpp
  Model.cpp
  Plan.cpp
  Progress.cpp
  Run.cpp
  Solve.cpp
  MLIR LINK
  MemPlanCompiler
  MemPlanSolver
  )
set_source_files_properties(Dispatch.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_VERSION="${PROJECT_VERSION}")

add_memplan_tool(memplan Main.cpp LINK MemPlanCommand)
