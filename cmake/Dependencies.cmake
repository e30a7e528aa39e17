find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(asmjit REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pegtl REQUIRED PATH_SUFFIXES share/pegtl/cmake)
pkg_check_modules(sleef REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_search_module(hdf5 REQUIRED IMPORTED_TARGET hdf5>=1.10.7 hdf5-serial>=1.10.7)
pkg_check_modules(zip REQUIRED libzip)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET blosc liblz4 libzstd zlib)
pkg_check_modules(tiff REQUIRED libtiff-4>=4.5)
pkg_check_modules(cfitsio REQUIRED cfitsio)
pkg_check_modules(curl REQUIRED libcurl>=7.75)
find_package(BZip2 REQUIRED)
target_link_libraries(PkgConfig::codecs INTERFACE BZip2::BZip2)
pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)
find_file(NDC_FONT DejaVuSans.ttf PATHS /usr/share/fonts NO_CMAKE_FIND_ROOT_PATH
          PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF REQUIRED)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy-contrib libhwy)
pkg_check_modules(lzf REQUIRED liblzf)
string(JOIN ", " NDC_LIBRARY_VERSIONS "HDF5 ${hdf5_VERSION}" "Eigen ${Eigen3_VERSION}"
       "SLEEF ${sleef_VERSION}" "libdeflate ${deflate_VERSION}" "zstd ${codecs_libzstd_VERSION}"
       "lz4 ${codecs_liblz4_VERSION}" "blosc ${codecs_blosc_VERSION}"
       "libzip ${zip_VERSION}" "libpng ${png_VERSION}" "libtiff ${tiff_VERSION}"
       "cfitsio ${cfitsio_VERSION}" "libcurl ${curl_VERSION}" "libedit ${edit_VERSION}"
       "PEGTL ${pegtl_VERSION}" "fmt ${fmt_VERSION}"
       "nlohmann-json ${nlohmann_json_VERSION}")

# Defines ndc::<package>: the listed archives if they all exist, and otherwise what pkg-config
# names. Each shared library costs start-up time, and HDF5's pulls in 39 others.
function(ndc_prefer_static package)
  add_library(ndc::${package} INTERFACE IMPORTED)
  set(archives "")
  foreach(name ${ARGN})
    find_library(NDC_${name}_ARCHIVE lib${name}.a HINTS ${${package}_LIBRARY_DIRS})
    if(NOT NDC_STATIC OR NOT NDC_${name}_ARCHIVE)
      target_link_libraries(ndc::${package} INTERFACE PkgConfig::${package})
      return()
    endif()
    list(APPEND archives ${NDC_${name}_ARCHIVE})
  endforeach()
  target_include_directories(ndc::${package} INTERFACE ${${package}_INCLUDE_DIRS})
  target_link_libraries(ndc::${package} INTERFACE ${archives} ${CMAKE_DL_LIBS})
endfunction()

ndc_prefer_static(deflate deflate)
ndc_prefer_static(hdf5 hdf5_hl hdf5 sz aec z)
get_target_property(hdf5_links ndc::hdf5 INTERFACE_LINK_LIBRARIES)
if("PkgConfig::hdf5" IN_LIST hdf5_links)
  # pkg-config does not name the library that has dimension scales.
  find_library(NDC_HDF5_HL hdf5_hl HINTS ${hdf5_LIBRARY_DIRS} REQUIRED)
  target_link_libraries(ndc::hdf5 INTERFACE ${NDC_HDF5_HL})
endif()
# Later versions give the same names to other structures, unless they are asked for these.
target_compile_definitions(ndc::hdf5 INTERFACE H5_USE_110_API)
ndc_prefer_static(png png z)
ndc_prefer_static(edit edit tinfo bsd md)
ndc_prefer_static(codecs blosc snappy lz4 zstd bz2 z)

# liblzf's header alone; io/codecs/compressors.cpp says why.
add_library(ndc::lzf INTERFACE IMPORTED)
target_include_directories(ndc::lzf INTERFACE ${lzf_INCLUDE_DIRS})

# Defines ndc::<name>, for a library that is loaded on first use: its headers, and its soname
# as the variable and the macro NDC_LIB<NAME>.
function(ndc_load_on_first_use name library headers)
  string(TOUPPER NDC_LIB${name} variable)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE header COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "SONAME +([^\n]+)" line "${header}")
  set(file_name ${CMAKE_MATCH_1})
  set(${variable} ${file_name} PARENT_SCOPE)
  add_library(ndc::${name} INTERFACE IMPORTED)
  target_include_directories(ndc::${name} INTERFACE ${headers})
  target_compile_definitions(ndc::${name} INTERFACE ${variable}="${file_name}")
endfunction()

ndc_load_on_first_use(zip ${zip_LINK_LIBRARIES} "${zip_INCLUDE_DIRS}")
ndc_load_on_first_use(tiff ${tiff_LINK_LIBRARIES} "${tiff_INCLUDE_DIRS}")
ndc_load_on_first_use(curl ${curl_LINK_LIBRARIES} "${curl_INCLUDE_DIRS}")
list(GET cfitsio_LINK_LIBRARIES 0 cfitsio_file)
ndc_load_on_first_use(cfitsio ${cfitsio_file} "${cfitsio_INCLUDE_DIRS}")
find_library(NDC_UNISTRING_FILE unistring REQUIRED)
find_path(NDC_UNISTRING_FOLDER unicase.h REQUIRED)
ndc_load_on_first_use(unistring ${NDC_UNISTRING_FILE} ${NDC_UNISTRING_FOLDER})

# fmt's headers alone; engine/base/text.cpp says why.
add_library(ndc::fmt INTERFACE IMPORTED)
target_include_directories(ndc::fmt INTERFACE
                           $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

# Eigen's fast maths is wrong for infinities and subnormals.
add_library(ndc::eigen INTERFACE IMPORTED)
target_link_libraries(ndc::eigen INTERFACE Eigen3::Eigen)
target_compile_definitions(ndc::eigen INTERFACE EIGEN_FAST_MATH=0)

find_path(NDC_RANDOM123_FOLDER Random123/philox.h REQUIRED)
add_library(ndc::random123 INTERFACE IMPORTED)
target_include_directories(ndc::random123 INTERFACE ${NDC_RANDOM123_FOLDER})

find_path(NDC_STB_FOLDER stb_truetype.h PATH_SUFFIXES stb REQUIRED)
add_library(ndc::stb INTERFACE IMPORTED)
target_include_directories(ndc::stb INTERFACE ${NDC_STB_FOLDER})

find_path(NDC_BOOST_FOLDER boost/math/special_functions/bessel.hpp REQUIRED)
add_library(ndc::boost_math INTERFACE IMPORTED)
target_include_directories(ndc::boost_math INTERFACE ${NDC_BOOST_FOLDER})
target_compile_definitions(ndc::boost_math INTERFACE BOOST_DISABLE_ASSERTS)

find_program(NDC_FLATC flatc REQUIRED)
find_path(NDC_FLATBUFFERS_FOLDER flatbuffers/flatbuffers.h REQUIRED)
