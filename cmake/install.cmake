include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The library, for find_package(unpark).
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/unpark)
install(TARGETS unpark EXPORT unpark-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY runtimes/include/ TYPE INCLUDE)
install(EXPORT unpark-targets NAMESPACE unpark:: DESTINATION ${package_folder})
configure_file(cmake/unpark-config.cmake.in unpark-config.cmake @ONLY)
write_basic_package_version_file(unpark-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/unpark-config.cmake ${PROJECT_BINARY_DIR}/unpark-config-version.cmake
        DESTINATION ${package_folder})

if(NOT UNPARK_HARNESS)
    return()
endif()

# The program. Its peers are installed by harness/peers.
install(TARGETS unpark_program)
install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)

# The plot script finds its modules and the schema relative to itself, so they keep the checkout's layout.
set(data_folder ${CMAKE_INSTALL_DATADIR}/unpark)
install(DIRECTORY harness/suites DESTINATION ${data_folder} USE_SOURCE_PERMISSIONS
        REGEX "(\\.[ch]pp|CMakeLists\\.txt)$" EXCLUDE)
install(FILES results/report.schema.json DESTINATION ${data_folder}/results)
install(PROGRAMS scripts/plot DESTINATION ${data_folder}/scripts)
install(DIRECTORY scripts/unpark_plot DESTINATION ${data_folder}/scripts PATTERN __pycache__ EXCLUDE)

file(RELATIVE_PATH plot_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/unpark/scripts/plot)
file(CREATE_LINK ${plot_from_bin} ${PROJECT_BINARY_DIR}/CMakeFiles/unpark-plot SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/CMakeFiles/unpark-plot TYPE BIN)
