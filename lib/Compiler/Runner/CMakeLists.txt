add_memplan_library(MemPlanRunner
  LoadedObject.cpp
  RandomValues.cpp
  MLIR LINK
  MemPlanArrays
  MemPlanPTX
  )
set_source_files_properties(LoadedObject.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_LLVM_LIBRARIES="${LLVM_LIBRARY_DIR}")
