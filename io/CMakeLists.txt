# Code with loops over elements is compiled at -O2, and the rest is COLD.
ndc_add_part(ndc_store COLD store)
target_link_libraries(ndc_store PUBLIC ndc_core PRIVATE ndc::zip)

ndc_add_part(ndc_codecs codecs)
target_link_libraries(ndc_codecs PUBLIC ndc_core PRIVATE ndc::deflate ndc::codecs ndc::lzf)
target_compile_options(ndc_codecs PRIVATE -fopenmp-simd)

ndc_add_part(ndc_conventions conventions)
target_link_libraries(ndc_conventions PUBLIC ndc_codecs ndc_store)
target_compile_options(ndc_conventions PRIVATE -fopenmp-simd)

ndc_add_part(ndc_saving COLD conventions/saving)
target_link_libraries(ndc_saving PUBLIC ndc_conventions)

ndc_add_part(ndc_hdf5 COLD RECURSIVE formats/hdf5)
target_link_libraries(ndc_hdf5 PRIVATE ndc::hdf5)

# These formats parse a header, and leave the elements to the engine or to a library.
set(cold_formats formats/npy formats/npz formats/png formats/raw formats/safetensors)
ndc_add_part(ndc_cold_formats COLD ${cold_formats})
target_link_libraries(ndc_cold_formats PRIVATE ndc::png nlohmann_json::nlohmann_json)

# Every other folder of formats/, so that a new format needs no line here.
file(GLOB other_formats CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} formats/*)
list(FILTER other_formats EXCLUDE REGEX "\\.")
list(REMOVE_ITEM other_formats formats/hdf5 ${cold_formats})
ndc_add_part(ndc_formats ${other_formats})
target_link_libraries(ndc_formats PRIVATE FastFloat::fast_float)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/tensor_generated.h DEPENDS formats/arrow/tensor.fbs
                   COMMAND ${NDC_FLATC} --cpp --scoped-enums -o ${generated}
                           ${CMAKE_CURRENT_SOURCE_DIR}/formats/arrow/tensor.fbs)
target_sources(ndc_formats PRIVATE ${generated}/tensor_generated.h)
target_include_directories(ndc_formats SYSTEM PRIVATE ${generated} ${NDC_FLATBUFFERS_FOLDER})

ndc_add_part(ndc_io COLD . formats)
target_link_libraries(ndc_io PUBLIC ndc_saving)
foreach(part ndc_hdf5 ndc_cold_formats ndc_formats)
  # The table names each format's functions, and some of those look up other rows.
  target_link_libraries(ndc_io PUBLIC ${part})
  target_link_libraries(${part} PRIVATE ndc_io)
endforeach()
