# A relocatable prefix with a CMake package, and CPack's .deb and tarball of it.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/MemPlan)

# Sets `result` to the named libraries, and those of ours that they link.
function(memplan_close_over_links result)
  get_property(ours GLOBAL PROPERTY MEMPLAN_LIBRARIES)
  set(pending ${ARGN})
  set(found "")
  while(pending)
    list(POP_FRONT pending library)
    if(library IN_LIST ours AND NOT library IN_LIST found)
      list(APPEND found ${library})
      get_property(links TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${links})
    endif()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Three exports: the first needs no MLIR, and only the last needs Boost and LLD.
memplan_close_over_links(standalone MemPlanRuntime MemPlanSolver)
memplan_close_over_links(planner MemPlanCAPI)
memplan_close_over_links(compiler MemPlanCompilerCAPI)
list(REMOVE_ITEM compiler ${planner})
list(REMOVE_ITEM planner ${standalone})
list(REMOVE_ITEM compiler ${standalone})
install(TARGETS ${standalone} EXPORT MemPlanStandaloneTargets)
install(TARGETS ${planner} EXPORT MemPlanPlannerTargets)
install(TARGETS ${compiler} EXPORT MemPlanCompilerTargets)
foreach(part Standalone Planner Compiler)
  install(EXPORT MemPlan${part}Targets NAMESPACE MemPlan:: DESTINATION ${package_dir})
endforeach()

set(programs memplan memplan-opt MemPlanPlugin MemPlanSim)
# LLVM's libraries stay where they are when the prefix moves.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH ${LLVM_LIBRARY_DIR})
install(TARGETS ${programs} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE
  FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN __pycache__ EXCLUDE)

configure_package_config_file(cmake/MemPlanConfig.cmake.in MemPlanConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(MemPlanConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/MemPlanConfig.cmake
  ${PROJECT_BINARY_DIR}/MemPlanConfigVersion.cmake
  DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_NAME memplan)
  set(CPACK_PACKAGE_CONTACT "The MemPlan project")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The plugin needs mlir-opt.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS mlir-22-tools)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libmlir-22-dev, llvm-22-dev")
  include(CPack)
endif()
