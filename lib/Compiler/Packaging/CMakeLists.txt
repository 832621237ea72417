# A model's header repeats the runtime's, so that it stands alone.
set(api ${PROJECT_SOURCE_DIR}/include/memplan/Runtime/Runtime.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${api})
file(READ ${api} api_text)
file(CONFIGURE OUTPUT RuntimeApi.inc CONTENT [[R"api(@api_text@)api"]] @ONLY)

add_memplan_library(MemPlanPackaging
  CHeader.cpp
  Library.cpp
  Linker.cpp
  MLIR
  LINK MemPlanRuntime MemPlanSupport
  )
target_include_directories(MemPlanPackaging PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(Linker.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMPLAN_INSTALL_LIBDIR="${CMAKE_INSTALL_LIBDIR}"
  SKIP_PRECOMPILE_HEADERS ON)
