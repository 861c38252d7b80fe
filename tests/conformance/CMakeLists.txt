find_package(CLI11 REQUIRED)

add_executable(conformance Checks.cpp Ledger.cpp Main.cpp)
sluice_configure(conformance plain)
set_target_properties(conformance PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(conformance PRIVATE sluice_document)
target_include_directories(conformance SYSTEM PRIVATE
  $<TARGET_PROPERTY:CLI11::CLI11,INTERFACE_INCLUDE_DIRECTORIES>)

set(SLUICE_CORPUS "" CACHE PATH "A folder of public test files for the conformance run")
if(SLUICE_CORPUS)
  add_test(NAME conformance
    COMMAND conformance ${SLUICE_CORPUS} --exceptions ${CMAKE_CURRENT_SOURCE_DIR}/exceptions.txt)
endif()
