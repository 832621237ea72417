# How the project's libraries, tools, unit tests and generated code are built.

# Everything that TableGen generates, so that targets can wait for it.
add_custom_target(MemPlanGenerated)

# memplan_tablegen(<input.td> <output> <mlir-tblgen flag>...)
function(memplan_tablegen input output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${path}
    COMMAND ${MEMPLAN_TBLGEN} ${ARGN} -I${PROJECT_SOURCE_DIR}/include
      ${includes} ${CMAKE_CURRENT_SOURCE_DIR}/${input}
      --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${input} DEPFILE ${path}.d
    COMMENT "Generating ${output}" VERBATIM)
  string(MAKE_C_IDENTIFIER "MemPlan_${output}" target)
  add_custom_target(${target} DEPENDS ${path})
  add_dependencies(MemPlanGenerated ${target})
endfunction()

function(memplan_set_common_options target)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER 20)
    target_compile_options(${target} PRIVATE
      --warning-suppression-mappings=${PROJECT_SOURCE_DIR}/cmake/SuppressedWarnings.txt)
  endif()
  # A precompiled header is only valid under the flags that built it, and
  # CMake would otherwise give executables -fPIE.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
endfunction()

function(memplan_include_mlir target scope)
  foreach(folder IN LISTS LLVM_INCLUDE_DIRS MLIR_INCLUDE_DIRS
      ITEMS ${PROJECT_BINARY_DIR}/include)
    target_include_directories(${target} SYSTEM ${scope}
      $<BUILD_INTERFACE:${folder}>)
  endforeach()
endfunction()

if(MEMPLAN_USE_PCH)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
  add_library(MemPlanPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
  memplan_set_common_options(MemPlanPrecompiled)
  memplan_include_mlir(MemPlanPrecompiled PRIVATE)
  target_precompile_headers(MemPlanPrecompiled PRIVATE
    ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
  # A timestamp in the header would defeat ccache.
  target_compile_options(MemPlanPrecompiled PRIVATE
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

# Applies the arguments that the functions below share:
#   MLIR             the target uses MLIR or LLVM
#   LINK <library>...
function(memplan_configure_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "MLIR" "" "LINK")
  target_sources(${target} PRIVATE ${arg_UNPARSED_ARGUMENTS})
  memplan_set_common_options(${target})
  target_link_libraries(${target} PUBLIC ${arg_LINK})
  if(arg_MLIR)
    memplan_include_mlir(${target} PUBLIC)
    target_link_libraries(${target} PUBLIC ${MEMPLAN_MLIR_LIBRARIES})
    add_dependencies(${target} MemPlanGenerated)
    if(MEMPLAN_USE_PCH)
      target_precompile_headers(${target} REUSE_FROM MemPlanPrecompiled)
    endif()
  endif()
endfunction()

# add_memplan_library(MemPlan<Name> <source>... [MLIR] [LINK <library>...])
# The library is also known as MemPlan::<Name>.
function(add_memplan_library target)
  add_library(${target} STATIC)
  memplan_configure_target(${target} ${ARGN})
  string(REGEX REPLACE "^MemPlan" "" name ${target})
  add_library(MemPlan::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} OPTIMIZE_DEPENDENCIES ON)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_property(GLOBAL APPEND PROPERTY MEMPLAN_LIBRARIES ${target})
endfunction()

# add_memplan_tool(<name> <source>... [MLIR] [LINK <library>...])
function(add_memplan_tool target)
  add_executable(${target})
  memplan_configure_target(${target} ${ARGN})
  set_property(GLOBAL APPEND PROPERTY MEMPLAN_TOOLS ${target})
endfunction()

# add_memplan_unittest(<Name>Tests <source>... [MLIR] [LINK <library>...])
function(add_memplan_unittest target)
  add_executable(${target})
  memplan_configure_target(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE GTest::gmock GTest::gtest_main)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/unit)
  add_test(NAME ${target} COMMAND ${target} --gtest_brief=1)
endfunction()
