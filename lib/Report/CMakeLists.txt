add_memplan_library(MemPlanReport
  HTML.cpp
  JSON.cpp
  Occupancy.cpp
  ReadKernels.cpp
  ReadPlan.cpp
  ReadPools.cpp
  ReadScaling.cpp
  Report.cpp
  Reporter.cpp
  Text.cpp
  MLIR LINK MemPlanDialect MemPlanSupport
  )

function(memplan_read_page_files variable)
  set(text "")
  foreach(name IN LISTS ARGN)
    file(READ Page/${name} part)
    string(APPEND text "${part}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Page/${name})
  endforeach()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

memplan_read_page_files(page page.html)
memplan_read_page_files(page_style page.css)
memplan_read_page_files(page_script pool.js painter.js chart.js page.js)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT Page.inc CONTENT [[R"page(@page@)page"]] @ONLY)
set_source_files_properties(HTML.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
