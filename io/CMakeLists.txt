set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/tensor_generated.h DEPENDS formats/arrow/tensor.fbs
                   COMMAND ${NDC_FLATC} --cpp --scoped-enums -o ${generated}
                           ${CMAKE_CURRENT_SOURCE_DIR}/formats/arrow/tensor.fbs)
ndc_add_part(ndc_io RECURSIVE .)
target_sources(ndc_io PRIVATE ${generated}/tensor_generated.h)
target_include_directories(ndc_io SYSTEM PRIVATE ${generated} ${NDC_FLATBUFFERS_FOLDER})
target_link_libraries(ndc_io PUBLIC ndc_core
                      PRIVATE ndc::hdf5 ndc::deflate ndc::codecs ndc::lzf ndc::zip
                              ndc::png FastFloat::fast_float nlohmann_json::nlohmann_json)
set_source_files_properties(conventions/cf_packing.cpp codecs/shuffles.cpp
                            PROPERTIES COMPILE_OPTIONS -fopenmp-simd SKIP_PRECOMPILE_HEADERS ON)
