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
  ndc_link_for_quick_start(ndc)
endif()

get_property(modules GLOBAL PROPERTY NDC_MODULES)
add_dependencies(ndc ${modules})

install(TARGETS ndc)
# Libraries from outside the system's folders, as in a conda environment, are still found.
set_target_properties(ndc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
