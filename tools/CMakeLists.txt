add_subdirectory(memplan-opt)
add_subdirectory(plugin)
