find_package(GTest REQUIRED CONFIG)
add_subdirectory(unit)

find_package(Python REQUIRED COMPONENTS Interpreter)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(docs/lit.site.cfg.py.in docs/lit.site.cfg.py @ONLY)
find_program(MEMPLAN_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_test(NAME lit COMMAND ${MEMPLAN_LIT} -sv --no-progress-bar --show-unsupported
  ${CMAKE_CURRENT_BINARY_DIR})
