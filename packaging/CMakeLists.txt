# The build tree is laid out as an installation is, so that programs find their data in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/sluice)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/resources/examples ${PROJECT_BINARY_DIR}/share/sluice/examples SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/app/runner ${PROJECT_BINARY_DIR}/share/sluice/runner SYMBOLIC)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/app/runner/sluice-build-runner ${PROJECT_BINARY_DIR}/bin/sluice-build-runner SYMBOLIC)

install(TARGETS sluice sluice-cli sluice-opt)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/app/runner/sluice-build-runner TYPE BIN)
# The programs look for these two folders beside the one that they are in.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/resources/examples ${PROJECT_SOURCE_DIR}/app/runner
  DESTINATION share/sluice PATTERN sluice-build-runner EXCLUDE)

install(FILES sluice.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
install(FILES sluice.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages)
install(FILES org.sluice_npu.Sluice.metainfo.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/metainfo)
install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/sluice.svg
  DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)

set(docs ${CMAKE_INSTALL_DATADIR}/doc/sluice)
install(FILES copyright ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
  DESTINATION ${docs})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${docs})

foreach(program sluice sluice-cli sluice-opt sluice-build-runner)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${program}.1.gz)
  add_custom_command(OUTPUT ${page}
    COMMAND gzip -9nc ${CMAKE_CURRENT_SOURCE_DIR}/man/${program}.1 > ${page}
    DEPENDS man/${program}.1 VERBATIM)
  list(APPEND pages ${page})
endforeach()
add_custom_target(man_pages ALL DEPENDS ${pages})
install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME sluice)
set(CPACK_PACKAGE_CONTACT "The Sluice maintainers <maintainers@sluice.invalid>")
set(CPACK_PACKAGE_DESCRIPTION [[
Sluice opens mlir-aie and IREE schedules and compiled binaries, shows why they
run out of buffer descriptors or hang, repairs them, and exports or runs the
result. It has a window, a command line and a tool for single passes.]])
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Qt loads these at run time, so no binary names them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, libqt6svg6, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libxrt-npu2, libxrt-dev, uuid-dev, cmake, g++, make")
include(CPack)
