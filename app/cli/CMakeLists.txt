find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
add_executable(sluice-cli ${sources})
sluice_configure(sluice-cli plain)
target_link_libraries(sluice-cli PRIVATE sluice_allocator sluice_document CLI11::CLI11)
set_source_files_properties(Request.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUICE_VERSION="${PROJECT_VERSION}")
