add_memplan_tool(memplan
  Command.cpp
  DiagnosticPrinter.cpp
  Flags.cpp
  Main.cpp
  Model.cpp
  Plan.cpp
  Progress.cpp
  MLIR LINK
  MemPlanPipelines
  MemPlanReport
  MemPlanSupport
  )
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_VERSION="${PROJECT_VERSION}")
