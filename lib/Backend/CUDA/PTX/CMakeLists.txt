add_memplan_library(MemPlanPTX
  DeviceCode.cpp
  Rounding.cpp
  Toolkit.cpp
  MLIR LINK MemPlanToNVVM
  )
set_source_files_properties(Toolkit.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_CUDA_ROOT="${MEMPLAN_CUDA_ROOT}")
