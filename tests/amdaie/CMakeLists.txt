sluice_add_tests(sluice_test_support)

# It skips its cases without the corpus.
if(SLUICE_CORPUS)
  set_property(TEST AmdaieCorpusTest APPEND PROPERTY ENVIRONMENT SLUICE_CORPUS=${SLUICE_CORPUS})
endif()
