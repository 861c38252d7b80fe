# The build tree is laid out as an installation is, so that programs find their data in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/sluice)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/resources/examples ${PROJECT_BINARY_DIR}/share/sluice/examples SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/app/runner ${PROJECT_BINARY_DIR}/share/sluice/runner SYMBOLIC)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/app/runner/sluice-build-runner ${PROJECT_BINARY_DIR}/bin/sluice-build-runner SYMBOLIC)
