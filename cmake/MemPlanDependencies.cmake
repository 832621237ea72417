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

set(MEMPLAN_MLIR_LIBRARIES MLIR LLVM)
if(SKBUILD)
  # A wheel may need no library that is not on every Linux. LLD takes from these
  # what is used, in any order.
  file(GLOB MEMPLAN_MLIR_LIBRARIES ${LLVM_LIBRARY_DIR}/libMLIR*.a
    ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libPolly*.a)
  set(Boost_USE_STATIC_LIBS ON)
  set(zstd_name libzstd.a)
endif()
find_library(MEMPLAN_ZSTD NAMES ${zstd_name} zstd REQUIRED)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
endif()
if(Python_FOUND)
  find_package(nanobind CONFIG)
endif()

find_path(MEMPLAN_CUDA_ROOT bin/ptxas
  HINTS ENV CUDA_ROOT ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda ${PROJECT_BINARY_DIR}/cuda
  DOC "A CUDA toolkit, with ptxas and libdevice")
if(NOT MEMPLAN_CUDA_ROOT)
  message(STATUS "No CUDA toolkit: cubins are left out. The planner and the "
    "CPU path do not need one.")
endif()
