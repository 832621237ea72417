add_library(MemPlanSim MODULE)
memplan_configure_target(MemPlanSim SimDriver.cpp LINK MemPlanSimulator)
target_link_options(MemPlanSim PRIVATE LINKER:--exclude-libs,ALL)
