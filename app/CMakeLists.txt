add_subdirectory(cli)
add_subdirectory(opt)
add_subdirectory(window)
