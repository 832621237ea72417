# The package is whole in the build folder: PYTHONPATH=build python3 -m memplan
nanobind_add_module(MemPlanPython NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  Context.cpp
  Module.cpp
  )
memplan_set_common_options(MemPlanPython)
target_link_libraries(MemPlanPython PRIVATE MemPlanCommand MemPlanCompilerCAPI)
# PyTorch's converter and JAX each bring an LLVM of their own into the process.
target_link_options(MemPlanPython PRIVATE LINKER:--exclude-libs,ALL,--gc-sections)
set(package ${PROJECT_BINARY_DIR}/memplan)
set_target_properties(MemPlanPython PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/memplan memplan/*.py*)
file(MAKE_DIRECTORY ${package})
foreach(name IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/memplan/${name} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS MemPlanPython MemPlanRuntime DESTINATION memplan COMPONENT Python)
endif()
