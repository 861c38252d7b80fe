cmake_minimum_required(VERSION 3.25)
project(Sluice VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "Editor, simulator and debugger for the DMA schedules of AMD Ryzen AI NPUs")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(CTest)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(engine)
add_subdirectory(widgets)
add_subdirectory(app)
add_subdirectory(packaging)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
