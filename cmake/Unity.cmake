# Most of a file's compile time goes into the headers that it shares with its neighbours, so each
# folder is compiled as one unit. Private names must therefore differ within a folder. A file with
# options of its own is compiled alone.
option(NDC_UNITY "Compile each folder as one translation unit" ON)

function(ndc_compile_by_folder)
  foreach(target ${ARGN})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${NDC_UNITY} UNITY_BUILD_MODE GROUP
      UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME name)
      # Clang's static analyser enters included source files only from a unit with this in its name.
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${name})
    endforeach()
  endforeach()
endfunction()
