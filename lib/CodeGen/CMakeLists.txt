add_memplan_library(MemPlanCodeGen
  Backend.cpp
  DeviceCode.cpp
  HostObject.cpp
  Toolkit.cpp
  MLIR LINK MemPlanToNVVM
  )
set_source_files_properties(Toolkit.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_CUDA_ROOT="${MEMPLAN_CUDA_ROOT}")
