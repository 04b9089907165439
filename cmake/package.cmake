set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The unpark project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "C++20 async runtime, and a harness that compares I/O models")
set(CPACK_PACKAGE_DESCRIPTION "\
unpark measures epoll, io_uring, Asio and older I/O models on this machine, beside libuv and Tokio.
unpark-plot draws its reports. The runtime comes as a static library, for find_package(unpark).")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3-matplotlib (>= 3.6), python3-jinja2, python3-jsonschema")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS fonts-wqy-microhei)
# Only a program on the library needs these, and a versioned Boost would displace the system's default one.
set(boost ${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR})
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libboost${boost}-dev, libboost-context${boost}-dev, liburing-dev, pkgconf")

include(CPack)
