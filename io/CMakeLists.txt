file(GLOB_RECURSE io_sources CONFIGURE_DEPENDS *.cpp)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/tensor_generated.h DEPENDS arrow/tensor.fbs
                   COMMAND ${NDC_FLATC} --cpp --scoped-enums -o ${generated}
                           ${CMAKE_CURRENT_SOURCE_DIR}/arrow/tensor.fbs)
add_library(ndc_io STATIC ${io_sources} ${generated}/tensor_generated.h)
target_include_directories(ndc_io SYSTEM PRIVATE ${generated} ${NDC_FLATBUFFERS_FOLDER})
target_link_libraries(ndc_io PUBLIC ndc_core
                      PRIVATE ndc_options ndc::hdf5 ndc::deflate ndc::codecs ndc::lzf ndc::zip
                              ndc::png FastFloat::fast_float nlohmann_json::nlohmann_json)
set_source_files_properties(hdf5/packing.cpp hdf5/shuffles.cpp
                            PROPERTIES COMPILE_OPTIONS -fopenmp-simd SKIP_PRECOMPILE_HEADERS ON)
ndc_compile_by_folder(ndc_io)
