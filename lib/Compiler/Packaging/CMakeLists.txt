# A model's header repeats the runtime's, so that it stands alone.
set(api ${PROJECT_SOURCE_DIR}/include/memplan/Runtime/Runtime.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${api})
file(READ ${api} api_text)
file(CONFIGURE OUTPUT RuntimeApi.inc CONTENT [[R"api(@api_text@)api"]] @ONLY)

# LLD's CMake targets would ask for every tool of its package.
find_library(MEMPLAN_LLD_ELF lldELF HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_library(MEMPLAN_LLD_COMMON lldCommon HINTS ${LLVM_LIBRARY_DIR} REQUIRED)

add_memplan_library(MemPlanPackaging
  CHeader.cpp
  Library.cpp
  Linker.cpp
  MLIR
  LINK MemPlanHost MemPlanRuntime MemPlanSupport
  ${MEMPLAN_LLD_ELF} ${MEMPLAN_LLD_COMMON} z ${MEMPLAN_ZSTD}
  )
target_include_directories(MemPlanPackaging PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(Linker.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_INSTALL_LIBDIR="${CMAKE_INSTALL_LIBDIR}"
  SKIP_PRECOMPILE_HEADERS ON)
