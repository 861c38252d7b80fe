sluice_add_tests(sluice_test_support)

# It is loaded into a runner that is built apart, without any sanitizer's run-time library.
add_library(stand_in MODULE StandIn.cpp)
target_compile_options(stand_in PRIVATE -Wall -Wextra -O0 -fno-sanitize=all)
target_link_options(stand_in PRIVATE -fno-sanitize=all)
add_dependencies(DeployTest stand_in sluice-cli)

add_test(NAME PrepareStandIn COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prepare-stand-in.sh
  ${PROJECT_BINARY_DIR}/tests/stand-in $<TARGET_FILE:stand_in> $<TARGET_FILE:sluice-cli>)
set_tests_properties(PrepareStandIn PROPERTIES FIXTURES_SETUP StandIn SKIP_RETURN_CODE 77)
set_tests_properties(DeployTest PROPERTIES FIXTURES_REQUIRED StandIn)

# Programs that are built with a sanitizer are not meant to be installed.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_test(NAME Installation
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-installation.sh ${PROJECT_BINARY_DIR})
endif()
