sluice_add_layer(window qt sluice_widgets)
get_target_property(sources sluice_window SOURCES)
list(FILTER sources EXCLUDE REGEX "/Main\\.cpp$")
set_target_properties(sluice_window PROPERTIES SOURCES "${sources}")

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB bundled CONFIGURE_DEPENDS ${resources}/examples/*.mlir ${resources}/icons/*.svg)
qt_add_resources(sluice_window bundled PREFIX / BASE ${resources}
  FILES ${bundled} ${resources}/examples.ini ${resources}/style.qss)

add_executable(sluice Main.cpp)
sluice_configure(sluice qt)
set_target_properties(sluice PROPERTIES AUTOMOC OFF)
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUICE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sluice PRIVATE sluice_allocator sluice_window)
