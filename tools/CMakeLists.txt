add_subdirectory(memplan)
add_subdirectory(memplan-opt)
add_subdirectory(plugin)
