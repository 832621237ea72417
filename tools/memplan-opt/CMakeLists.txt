add_memplan_tool(memplan-opt memplan-opt.cpp MLIR LINK MemPlanPipelines)
