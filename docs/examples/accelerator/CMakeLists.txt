cmake_minimum_required(VERSION 3.25)
project(NPUCompiler C CXX)

set(MEMPLAN_GIT_URL "" CACHE STRING "Build MemPlan from here, instead of finding it")
if(MEMPLAN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(MemPlan GIT_REPOSITORY ${MEMPLAN_GIT_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(MemPlan)
else()
  find_package(MemPlan 0.1 REQUIRED COMPONENTS Pipelines)
endif()

# MemPlan has set MLIR_DIR. This finds the same MLIR, for the dialect's TableGen.
find_package(MLIR REQUIRED CONFIG)
foreach(part dialect-decls dialect-defs op-decls op-defs)
  add_custom_command(OUTPUT ${part}.inc DEPENDS NPU.td
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen -gen-${part} -I${LLVM_INCLUDE_DIR}
      ${CMAKE_CURRENT_SOURCE_DIR}/NPU.td -o ${part}.inc)
  list(APPEND generated ${part}.inc)
endforeach()

add_executable(npuc Dialect.cpp Emit.cpp Main.cpp ${generated})
target_include_directories(npuc SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(npuc PRIVATE MemPlan::Pipelines)
