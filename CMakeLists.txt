cmake_minimum_required(VERSION 3.25)
project(MemPlan VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Compile-time memory planning for MLIR programs")

option(MEMPLAN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MEMPLAN_USE_PCH "Precompile the upstream MLIR headers" ON)
set(MEMPLAN_CORPUS "" CACHE PATH
  "Public models and problems; tests that need them are skipped without it")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(MemPlanDependencies)
include(AddMemPlan)

add_subdirectory(include/memplan)
add_subdirectory(lib)
add_subdirectory(tools)
include(MemPlanInstall)
if(MEMPLAN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
