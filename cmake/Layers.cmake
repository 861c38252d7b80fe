# A layer is a folder: every source below it goes into one static library.

add_library(sluice_base INTERFACE)
target_include_directories(sluice_base INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(sluice_base SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_options(sluice_base INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wimplicit-fallthrough -Wno-missing-field-initializers)
target_link_libraries(sluice_base INTERFACE tl::expected LLVMSupport Threads::Threads)

# Third-party headers dominate compile time, so each kind of code shares one precompiled header.
# A target can reuse one only if its flags are the same: set definitions on sources, not on targets.
function(sluice_add_precompiled_header kind)
  add_library(sluice_pch_${kind} OBJECT ${PROJECT_SOURCE_DIR}/cmake/pch/Empty.cpp)
  target_link_libraries(sluice_pch_${kind} PUBLIC sluice_base ${ARGN})
  target_precompile_headers(sluice_pch_${kind} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/pch/${kind}.h)
endfunction()

add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
# Programs are compiled like libraries, so that both can use the same one.
set(CMAKE_CXX_COMPILE_OPTIONS_PIE -fPIC)
sluice_add_precompiled_header(plain)
sluice_add_precompiled_header(mlir)
sluice_add_precompiled_header(qt Qt6::Widgets)
sluice_add_precompiled_header(test Qt6::Widgets Qt6::Test)
# Optimising test bodies takes longer than it saves.
target_compile_options(sluice_pch_test PRIVATE -O0)

# Gives TARGET the warnings, include paths and precompiled header of KIND: plain, mlir, qt or test.
function(sluice_configure target kind)
  target_link_libraries(${target} PUBLIC sluice_base)
  target_precompile_headers(${target} REUSE_FROM sluice_pch_${kind})
  if(kind MATCHES "^(qt|test)$")
    set_target_properties(${target} PROPERTIES AUTOMOC ON)
    target_link_libraries(${target} PUBLIC Qt6::Widgets)
  endif()
  if(kind STREQUAL "test")
    target_compile_options(${target} PRIVATE -O0)
    target_link_libraries(${target} PUBLIC Qt6::Test)
  endif()
endfunction()

# sluice_add_layer(NAME KIND [LIBRARY...]) makes sluice_NAME from the current folder.
function(sluice_add_layer name kind)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
  add_library(sluice_${name} STATIC ${sources})
  set_target_properties(sluice_${name} PROPERTIES LINKER_LANGUAGE CXX)
  sluice_configure(sluice_${name} ${kind})
  target_link_libraries(sluice_${name} PUBLIC ${ARGN})
endfunction()

# sluice_add_tests([LIBRARY...]) makes a Qt Test of each *Test.cpp in the current folder.
function(sluice_add_tests)
  file(GLOB sources CONFIGURE_DEPENDS *Test.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    sluice_configure(${name} test)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(${name} PRIVATE ${ARGN})
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
  endforeach()
endfunction()
