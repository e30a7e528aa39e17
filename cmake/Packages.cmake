# What is installed beside the program, and how CPack makes .deb files and a tarball of it.
install(FILES share/ndc.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES share/ndc.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME ndc)
install(FILES share/ndc.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _ndc)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS)

# The tarball cannot ask for the libraries that ndc loads on first use, so it carries those that are
# small and permissively licensed. docs/install.md names the others.
foreach(name libsleef.so.3 liblzf.so.1 libhwy_contrib.so.1 ${NDC_LIBZIP})
  find_library(NDC_${name} ${name} HINTS ${sleef_LIBRARY_DIRS} ${lzf_LIBRARY_DIRS} ${highway_LIBRARY_DIRS}
               ${zip_LIBRARY_DIRS})
  file(REAL_PATH ${NDC_${name}} file)
  install(FILES ${file} DESTINATION ${NDC_LIBRARY_DESTINATION} RENAME ${name}
          COMPONENT carried EXCLUDE_FROM_ALL)
  install(CODE "set(library \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${NDC_LIBRARY_DESTINATION}/${name}\")"
          SCRIPT ${CMAKE_CURRENT_LIST_DIR}/CarryDependencies.cmake COMPONENT carried EXCLUDE_FROM_ALL)
endforeach()

# The terms of the code that is compiled into a package, as Debian has them.
foreach(package libaec-dev libasmjit-dev libblosc-dev libboost-dev libbsd-dev libdeflate-dev libedit-dev
        libeigen3-dev libfast-float-dev libflatbuffers-dev libfmt-dev libhdf5-dev libhwy-dev liblz4-dev
        liblzf-dev libmd-dev libzip-dev libncurses-dev libpng-dev librandom123-dev libsleef-dev
        libsnappy-dev libzstd-dev nlohmann-json3-dev tao-pegtl-dev zlib1g-dev libbz2-1.0 libssl3
        libstb-dev fonts-dejavu-core)
  file(REAL_PATH /usr/share/doc/${package}/copyright file)
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${package}
          COMPONENT licences EXCLUDE_FROM_ALL OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_PACKAGE_DESCRIPTION "ndc evaluates NumPy's expressions on .npy, HDF5, Zarr and other files of
any size, on every core and within a memory budget.")
set(CPACK_PACKAGE_CONTACT "The ndc project")
set(CPACK_PACKAGE_FILE_NAME ndc-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageContents.cmake)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_NDC_PACKAGE_NAME ndc)
set(CPACK_DEBIAN_NDC_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
# dpkg-shlibdeps cannot see what is loaded on first use.
string(REPLACE ".so." "" loaded_packages
       "${NDC_LIBZIP}, ${NDC_LIBUNISTRING}, ${NDC_LIBTIFF}, ${NDC_LIBCFITSIO}, ${NDC_LIBCURL}")
set(CPACK_DEBIAN_NDC_PACKAGE_DEPENDS "libsleef3 (>= ${sleef_VERSION}), liblzf1, ${loaded_packages}")
set(CPACK_DEBIAN_NDC_PACKAGE_RECOMMENDS libopenblas0-pthread)
set(CPACK_DEBIAN_NDC_PACKAGE_SUGGESTS ndc-mpi)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "ndc (= ${PROJECT_VERSION}), openmpi-bin")
set(CPACK_DEBIAN_MPI_DESCRIPTION "This package adds --mpi, which divides a job among MPI ranks.")
include(CPack)
cpack_add_component(program GROUP ndc)
cpack_add_component(licences GROUP ndc)
