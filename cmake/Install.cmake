# What an installation holds, and the packages that CPack makes of it. LibTorch is not among it.
set(package "${PROJECT_SOURCE_DIR}/resources/package")
set(made "${PROJECT_BINARY_DIR}/package")

# The program finds the engine and the script beside itself.
set_target_properties(tensorloupe_engine PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS tensorloupe tensorloupe_engine DESTINATION lib/tensorloupe)
configure_file("${package}/provide-libtorch" "${made}/provide-libtorch" @ONLY)
install(PROGRAMS "${made}/provide-libtorch" DESTINATION lib/tensorloupe)
file(CREATE_LINK ../lib/tensorloupe/tensorloupe "${made}/tensorloupe" SYMBOLIC)
install(FILES "${made}/tensorloupe" DESTINATION bin)
if(TARGET tensorloupe_cuda)
  install(TARGETS tensorloupe_cuda DESTINATION lib/tensorloupe)
endif()
install(FILES scripts/lib/libtorch.sh DESTINATION lib/tensorloupe)

install(FILES resources/icons/logo.svg DESTINATION share/icons/hicolor/scalable/apps RENAME tensorloupe.svg)
install(FILES "${package}/tensorloupe.desktop" DESTINATION share/applications)
install(FILES "${package}/mime.xml" DESTINATION share/mime/packages RENAME tensorloupe.xml)
install(FILES "${package}/metainfo.xml" DESTINATION share/metainfo RENAME org.tensorloupe.tensorloupe.metainfo.xml)

install(CODE "
  foreach(manual man-page bash-completion)
    execute_process(COMMAND \"$<TARGET_FILE:tensorloupe>\" --\${manual}
      OUTPUT_FILE \"${made}/\${manual}\" COMMAND_ERROR_IS_FATAL ANY)
  endforeach()")
install(FILES "${made}/man-page" DESTINATION share/man/man1 RENAME tensorloupe.1)
install(FILES "${made}/bash-completion" DESTINATION share/bash-completion/completions RENAME tensorloupe)

install(DIRECTORY docs DESTINATION share/doc/tensorloupe)
install(FILES README.md LICENSE DESTINATION share/doc/tensorloupe)
install(FILES docs/licences.md DESTINATION share/doc/tensorloupe RENAME copyright)
# These are compiled in from their headers, so their notices travel with the program.
foreach(library libcli11-dev libfmt-dev nlohmann-json3-dev robin-map-dev)
  install(FILES "/usr/share/doc/${library}/copyright" DESTINATION share/doc/tensorloupe/notices
    RENAME ${library} OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_CONTACT "The tensorloupe developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "See inside checkpoints, saliency maps, batches, tags and translations")
set(CPACK_PACKAGE_DESCRIPTION "A window and subcommands for people who train models.\nWith the first model, it offers to fetch LibTorch into the user's cache folder.")
set(CPACK_PACKAGE_FILE_NAME "tensorloupe-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
cmake_path(GET LibTorch_CPU_LIBRARY PARENT_PATH CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, python3-venv, qt6-qpa-plugins, qt6-image-formats-plugins, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-inter, fonts-jetbrains-mono, fonts-noto-cjk")
include(CPack)
