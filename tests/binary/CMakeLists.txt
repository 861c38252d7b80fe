sluice_add_tests(sluice_binary sluice_analysis)
set_property(TEST BinaryTest APPEND PROPERTY ENVIRONMENT SLUICE_CORPUS=${SLUICE_CORPUS})
