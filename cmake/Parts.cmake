# Most of a file's compile time goes into the headers and templates that it shares with its
# neighbours, so the folders of each target are compiled as one unit. Private names must therefore
# differ within a target. A file with options of its own is compiled by itself.
set(NDC_UNIT target CACHE STRING "What is compiled at once: a target, a folder or a file")

function(ndc_compile_together target)
  if(NDC_UNIT STREQUAL "file")
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    set(name all)
    if(NDC_UNIT STREQUAL "folder" OR ARGN STREQUAL "BY_FOLDER")
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME name)
    endif()
    # Clang's static analyser enters included source files only from a unit with this in its name.
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${name})
  endforeach()
endfunction()

# A static library of the sources in these folders, and with RECURSIVE in those below them. COLD is
# for code with no loop over elements, which -O1 compiles in about half the time.
function(ndc_add_part target)
  cmake_parse_arguments(PARSE_ARGV 1 part "COLD;RECURSIVE" "" "")
  list(TRANSFORM part_UNPARSED_ARGUMENTS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  list(TRANSFORM patterns REPLACE "^\\./" "")
  if(part_RECURSIVE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  else()
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  endif()
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} PRIVATE ndc_options)
  if(part_COLD)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  endif()
  ndc_compile_together(${target})
endfunction()

# A module that the program loads on first use, from beside itself or from its installed files.
function(ndc_add_module name component source library)
  add_library(ndc_${name} MODULE ${source})
  target_link_libraries(ndc_${name} PRIVATE ndc_options ${library})
  set_target_properties(ndc_${name} PROPERTIES PREFIX "" OUTPUT_NAME ndc-${name} INSTALL_RPATH $ORIGIN
                        INSTALL_RPATH_USE_LINK_PATH ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS ndc_${name} DESTINATION ${NDC_LIBRARY_DESTINATION} COMPONENT ${component})
  set_property(GLOBAL APPEND PROPERTY NDC_MODULES ndc_${name})
endfunction()

# Gives the target a std::string_view of that name, with the text of the files that match.
function(ndc_embed_text target namespace name pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(text "")
  foreach(file ${files})
    file(READ ${file} part)
    string(APPEND text "${part}")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.cpp @ONLY CONTENT [[
#include <string_view>
namespace @namespace@ {
extern constinit const std::string_view @name@ = R"text(@text@)text";
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()

# Gives the target a C symbol of that name, at the bytes of a file. Only a run that uses them reads
# them from disk.
function(ndc_embed_file target name file)
  file(CONFIGURE OUTPUT ${name}.cpp @ONLY CONTENT [[
asm(R"(.pushsection .rodata
.balign 16
.global @name@
@name@: .incbin "@file@"
.popsection)");
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp PROPERTIES OBJECT_DEPENDS ${file})
endfunction()
