ndc_add_part(ndc_cli COLD RECURSIVE .)
target_link_libraries(ndc_cli PUBLIC ndc_library ndc_io PRIVATE ndc::edit
                      nlohmann_json::nlohmann_json ndc::stb)
ndc_embed_file(ndc_cli ndc_font_file ${NDC_FONT})
target_compile_definitions(ndc_cli PRIVATE NDC_VERSION="${PROJECT_VERSION}"
                           NDC_LIBRARY_VERSIONS="${NDC_LIBRARY_VERSIONS}")

# The linker keeps the first copy of an inline function, which should not be one from COLD code.
add_executable(ndc $<TARGET_OBJECTS:ndc_interpreter> $<TARGET_OBJECTS:ndc_evaluator> $<TARGET_OBJECTS:ndc_core> main.cpp)
target_link_libraries(ndc PRIVATE ndc_cli ndc_options)
if(NDC_STATIC AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Relocating a position-independent program would take a tenth of the shortest runs.
  target_link_options(ndc PRIVATE -static-libstdc++ -static-libgcc -no-pie)
  # Code that begins on a huge page is mapped with a few faults, and not with fifty.
  target_link_options(ndc PRIVATE LINKER:-z,max-page-size=0x200000)
  # gold would export some of that runtime, and break the shared one that an OpenCL driver loads.
  target_link_options(ndc PRIVATE LINKER:--exclude-libs,libstdc++.a)
  # The linker writes in small pieces, which stay in the page cache as single pages. Written again
  # in one piece, the program is mapped faster and starts a fifth sooner.
  add_custom_command(TARGET ndc POST_BUILD VERBATIM
                     COMMAND dd if=$<TARGET_FILE:ndc> of=ndc.whole bs=32M status=none
                     COMMAND chmod +x ndc.whole
                     COMMAND ${CMAKE_COMMAND} -E rename ndc.whole $<TARGET_FILE:ndc>)
endif()

get_property(modules GLOBAL PROPERTY NDC_MODULES)
add_dependencies(ndc ${modules})

install(TARGETS ndc)
# Libraries from outside the system's folders, as in a conda environment, are still found.
set_target_properties(ndc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
