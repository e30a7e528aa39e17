file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(ndc_cli STATIC ${cli_sources})
target_link_libraries(ndc_cli PUBLIC ndc_parser ndc_io PRIVATE ndc_options CLI11::CLI11 ndc::edit)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
                            "NDC_VERSION=\"${PROJECT_VERSION}\";NDC_LIBRARY_VERSIONS=\"${NDC_LIBRARY_VERSIONS}\"")
ndc_compile_by_folder(ndc_cli)

add_executable(ndc main.cpp)
target_link_libraries(ndc PRIVATE ndc_cli ndc_options)
if(NDC_STATIC AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Relocating a position-independent program would take a tenth of the shortest runs.
  target_link_options(ndc PRIVATE -static-libstdc++ -static-libgcc -no-pie)
  # The linker writes in small pieces, which stay in the page cache as single pages. Written again
  # in one piece, the program is mapped faster and starts a fifth sooner.
  add_custom_command(TARGET ndc POST_BUILD VERBATIM
                     COMMAND dd if=$<TARGET_FILE:ndc> of=ndc.whole bs=32M status=none
                     COMMAND chmod +x ndc.whole
                     COMMAND ${CMAKE_COMMAND} -E rename ndc.whole $<TARGET_FILE:ndc>)
endif()

install(TARGETS ndc)
# Libraries from outside the system's folders, as in a conda environment, are still found.
set_target_properties(ndc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
