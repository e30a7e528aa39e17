# Three targets, which differ in how they are optimised and in the headers that they compile.
# tests/check_includes.sh keeps the layers apart. The formats named here parse a header, and leave the
# elements to the engine or to a library.
set(cold_formats formats/cdf formats/hdf5 formats/hdf5/writer formats/npy formats/npz formats/png
                 formats/raw)
set(json_formats formats/safetensors formats/tiff formats/zarr)

# Every other folder of formats/ goes here, so that a new format needs no line in this file.
file(GLOB other_formats CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} formats/*)
list(FILTER other_formats EXCLUDE REGEX "\\.")
list(REMOVE_ITEM other_formats ${cold_formats} ${json_formats})
ndc_add_part(ndc_io_loops codecs conventions ${other_formats})
target_link_libraries(ndc_io_loops PRIVATE ndc_io ndc::deflate ndc::codecs ndc::lzf ndc::cfitsio
                                           FastFloat::fast_float)
target_compile_options(ndc_io_loops PRIVATE -fopenmp-simd)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/tensor_generated.h DEPENDS formats/arrow/tensor.fbs
                   COMMAND ${NDC_FLATC} --cpp --scoped-enums -o ${generated}
                           ${CMAKE_CURRENT_SOURCE_DIR}/formats/arrow/tensor.fbs)
target_sources(ndc_io_loops PRIVATE ${generated}/tensor_generated.h)
target_include_directories(ndc_io_loops SYSTEM PRIVATE ${generated} ${NDC_FLATBUFFERS_FOLDER})

# These are quicker to compile, and so come last.
ndc_add_part(ndc_io COLD . store store/remote conventions/saving ${cold_formats})
target_link_libraries(ndc_io PUBLIC ndc_core ndc_io_loops ndc_io_json
                      PRIVATE ndc::hdf5 ndc::png ndc::zip ndc::curl)
ndc_add_part(ndc_io_json COLD formats ${json_formats})
target_link_libraries(ndc_io_json PRIVATE ndc_io ndc::tiff nlohmann_json::nlohmann_json)
