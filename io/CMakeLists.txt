file(GLOB_RECURSE io_sources CONFIGURE_DEPENDS *.cpp)
add_library(ndc_io STATIC ${io_sources})
target_link_libraries(ndc_io PUBLIC ndc_core
                      PRIVATE ndc_options ndc::hdf5 ndc::deflate ndc::codecs ndc::lzf ndc::minizip
                              ndc::png FastFloat::fast_float nlohmann_json::nlohmann_json)
set_source_files_properties(hdf5/netcdf.cpp hdf5/shuffles.cpp
                            PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
