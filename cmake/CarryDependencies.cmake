# Run while the tarball is staged. Puts what `library` needs, other than glibc and the C++ runtime,
# beside it, and makes it look there.
file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${library} RESOLVED_DEPENDENCIES_VAR dependencies
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|pthread|rt|gcc_s|stdc\\+\\+)\\.so")
cmake_path(GET library PARENT_PATH folder)
set(libraries ${library})
foreach(dependency ${dependencies})
  cmake_path(GET dependency FILENAME name)
  file(COPY_FILE ${dependency} ${folder}/${name})
  list(APPEND libraries ${folder}/${name})
endforeach()
execute_process(COMMAND patchelf --set-rpath $ORIGIN ${libraries} COMMAND_ERROR_IS_FATAL ANY)
