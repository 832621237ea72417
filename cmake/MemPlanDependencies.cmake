# Finds MLIR 22, which is required, and CUDA, which is not.

# Debian keeps each LLVM in its own prefix, and an older one may be on the PATH.
find_program(MEMPLAN_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(MEMPLAN_LLVM_CONFIG)
  execute_process(COMMAND ${MEMPLAN_LLVM_CONFIG} --prefix
    OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(MLIR REQUIRED CONFIG HINTS ${llvm_prefix}/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR
    "MemPlan needs MLIR 22, and found ${LLVM_PACKAGE_VERSION}; set MLIR_DIR")
endif()
find_program(MEMPLAN_TBLGEN mlir-tblgen
  HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_package(Threads REQUIRED)

find_path(MEMPLAN_CUDA_ROOT bin/ptxas
  HINTS ENV CUDA_ROOT ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda ${PROJECT_BINARY_DIR}/cuda
  DOC "A CUDA toolkit, with ptxas and libdevice")
if(NOT MEMPLAN_CUDA_ROOT)
  message(STATUS "No CUDA toolkit: cubins are left out. The planner and the "
    "CPU path do not need one.")
endif()
