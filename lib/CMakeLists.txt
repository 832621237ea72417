add_subdirectory(Range)
