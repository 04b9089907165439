option(UNPARK_TOKIO "Build the Tokio peer where cargo and its crates are present" ON)
set(UNPARK_CRATES /usr/share/cargo/registry CACHE PATH "A cargo directory source that holds tokio and httparse")

find_program(UNPARK_CARGO cargo)
file(GLOB tokio_crates RELATIVE ${UNPARK_CRATES} ${UNPARK_CRATES}/tokio-1.*)
file(GLOB httparse_crates ${UNPARK_CRATES}/httparse-1.*)

set(tokio_version "")
if(UNPARK_TOKIO AND UNPARK_CARGO AND tokio_crates AND httparse_crates)
    list(SORT tokio_crates COMPARE NATURAL)
    list(GET tokio_crates -1 tokio_crate)
    string(REPLACE "tokio-" "" tokio_version ${tokio_crate})

    # The manifest goes into the build tree because cargo writes its lock file beside it.
    configure_file(Cargo.toml.in Cargo.toml @ONLY)
    file(GLOB rust_sources CONFIGURE_DEPENDS src/*.rs)
    set(peer ${PROJECT_BINARY_DIR}/unpark-peer-tokio)
    add_custom_command(
        OUTPUT ${peer}
        COMMAND ${UNPARK_CARGO} build --release --offline --quiet --target-dir target
                --config "source.crates-io.replace-with='system'"
                --config "source.system.directory='${UNPARK_CRATES}'"
        COMMAND ${CMAKE_COMMAND} -E copy target/release/unpark-peer-tokio ${peer}
        DEPENDS ${rust_sources} ${CMAKE_CURRENT_BINARY_DIR}/Cargo.toml
        COMMENT "Building the Tokio peer"
        VERBATIM)
    add_custom_target(unpark_peer_tokio ALL DEPENDS ${peer})
    install(PROGRAMS ${peer} DESTINATION ${peer_destination})
else()
    message(STATUS "Not building the Tokio peer: it needs cargo, and tokio and httparse in ${UNPARK_CRATES}")
endif()

target_sources(unpark_harness PRIVATE entry.cpp)
set_source_files_properties(entry.cpp TARGET_DIRECTORY unpark_harness
                            PROPERTIES COMPILE_DEFINITIONS UNPARK_TOKIO_VERSION="${tokio_version}")
