# MLIR ships its C API only as an archive. Its CMake target would bring a static
# copy of MLIR along, beside the shared one that we use, so take just the file.
get_target_property(mlir_c_api MLIRCAPIIR LOCATION)

add_memplan_library(MemPlanCAPI
  MemPlan.cpp
  MLIR LINK MemPlanPipelines ${mlir_c_api}
  )

add_memplan_library(MemPlanCompilerCAPI
  Compiler.cpp
  MLIR LINK MemPlanCAPI MemPlanCompiler
  )
