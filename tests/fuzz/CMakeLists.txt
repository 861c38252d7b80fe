# libFuzzer targets for Sluice's own readers, built under the asan preset only:
#
#   ninja -C build-asan fuzzers
#   tests/fuzz/run.sh build-asan SECONDS [FOLDER...]
if(NOT CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  return()
endif()

add_custom_target(fuzzers DEPENDS sluice-cli)
function(sluice_add_fuzzer name source library)
  add_executable(fuzz-${name} ${source})
  target_link_libraries(fuzz-${name} PRIVATE ${library})
  target_compile_definitions(fuzz-${name} PRIVATE ${ARGN})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(fuzzers fuzz-${name})
endfunction()

foreach(format Txn Cdo Pdi Xclbin)
  string(TOLOWER ${format} name)
  sluice_add_fuzzer(${name} FuzzBinary.cpp sluice_analysis SLUICE_FUZZED_FORMAT=${format})
  target_link_libraries(fuzz-${name} PRIVATE sluice_binary)
endforeach()
sluice_add_fuzzer(npy FuzzNpy.cpp sluice_document)
sluice_add_fuzzer(ir FuzzIr.cpp sluice_document)
