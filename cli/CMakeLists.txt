add_subdirectory(read)
