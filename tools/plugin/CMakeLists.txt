add_library(MemPlanPlugin MODULE)
memplan_configure_target(MemPlanPlugin Plugin.cpp MLIR LINK MemPlanPipelines)
# CMake's export macro would make the precompiled header invalid.
set_target_properties(MemPlanPlugin PROPERTIES PREFIX "" DEFINE_SYMBOL "")
set_source_files_properties(Plugin.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_VERSION="${PROJECT_VERSION}")
