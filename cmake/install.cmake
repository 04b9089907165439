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

# The manual and what it points to, laid out as in the checkout so that its links hold.
set(doc_folder ${CMAKE_INSTALL_DOCDIR})
set(not_a_suite REGEX "(\\.[ch]pp|CMakeLists\\.txt)$" EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION ${doc_folder})
install(DIRECTORY docs DESTINATION ${doc_folder})
install(DIRECTORY harness/suites DESTINATION ${doc_folder}/harness USE_SOURCE_PERMISSIONS ${not_a_suite})
install(DIRECTORY results/reference DESTINATION ${doc_folder}/results)
install(FILES results/report.schema.json DESTINATION ${doc_folder}/results)
install(DIRECTORY runtimes/examples DESTINATION ${doc_folder}/runtimes FILES_MATCHING PATTERN *.cpp)

# The plot script finds its modules and the schema relative to itself, so they keep the checkout's layout.
set(data_folder ${CMAKE_INSTALL_DATADIR}/unpark)
install(DIRECTORY harness/suites DESTINATION ${data_folder} USE_SOURCE_PERMISSIONS ${not_a_suite})
install(FILES results/report.schema.json DESTINATION ${data_folder}/results)
install(PROGRAMS scripts/plot DESTINATION ${data_folder}/scripts)
install(DIRECTORY scripts/unpark_plot DESTINATION ${data_folder}/scripts PATTERN __pycache__ EXCLUDE)

file(RELATIVE_PATH plot_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/unpark/scripts/plot)
file(CREATE_LINK ${plot_from_bin} ${PROJECT_BINARY_DIR}/CMakeFiles/unpark-plot SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/CMakeFiles/unpark-plot TYPE BIN)
