add_subdirectory(ToLLVM)
add_subdirectory(ToMemRef)
add_subdirectory(ToNVVM)
