add_library(ndc_fuzz_targets OBJECT fuzz/targets.cpp)
target_link_libraries(ndc_fuzz_targets PUBLIC ndc_cli ndc_options)
add_executable(ndc_fuzz fuzz/main.cpp)
target_link_libraries(ndc_fuzz PRIVATE ndc_fuzz_targets -fsanitize=fuzzer)
if(NDC_SANITIZE STREQUAL "fuzzer")
  # Here the time goes into running.
  target_compile_options(ndc_core PRIVATE -O1)
  target_compile_options(ndc_io_loops PRIVATE -O1)
  target_compile_options(ndc_parser PRIVATE -O1)
endif()

find_package(doctest QUIET)
if(NOT doctest_FOUND)
  message(STATUS "doctest is missing, so there are no tests")
  return()
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(ndc_units ${unit_sources})
target_link_libraries(ndc_units PRIVATE ndc_fuzz_targets ndc::hdf5 doctest::doctest)
ndc_compile_together(ndc_units)
# An assertion is then one call, and not several branches for the compiler and the analyser.
target_compile_definitions(ndc_units PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_definitions(ndc_units PRIVATE NDC_ORACLE="${CMAKE_CURRENT_SOURCE_DIR}/oracle/answers.txt"
                           NDC_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs")

add_executable(ndc_replay tools/replay.cpp)
target_link_libraries(ndc_replay PRIVATE ndc_cli ndc_options)

add_executable(ndc_manual tools/manual.cpp)
target_link_libraries(ndc_manual PRIVATE ndc_cli ndc_options)

add_library(ndc_kill_at_write MODULE tools/kill_at_write.cpp)
target_link_libraries(ndc_kill_at_write PRIVATE ndc_options ${CMAKE_DL_LIBS})

# Apart from the other unit tests, as it needs only the core, and so is quick to build with a sanitizer.
add_executable(ndc_threads threads/main.cpp threads/threads_test.cpp)
target_link_libraries(ndc_threads PRIVATE ndc_core ndc_options doctest::doctest)

# Their time goes into compiling.
foreach(target ndc_fuzz_targets ndc_units ndc_replay ndc_manual ndc_threads)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

add_custom_target(ndc_tests DEPENDS ndc ndc_threads ndc_units ndc_replay ndc_manual ndc_kill_at_write)

# So that plain ctest works after a plain build.
add_test(NAME build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target ndc_tests)
set_tests_properties(build PROPERTIES FIXTURES_SETUP built)

function(ndc_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED built SKIP_RETURN_CODE 77
                       TIMEOUT $<IF:$<BOOL:${NDC_SANITIZE}>,3600,600>
                       ENVIRONMENT "${test_ENVIRONMENT}")
endfunction()

# With the whole matrix, every transcript runs in every setting. Otherwise the settings that only
# change which kernels run get the sample.
option(NDC_TEST_MATRIX "Run every transcript on every instruction set, and on 2, 3 and 4 ranks" OFF)
file(GLOB transcripts CONFIGURE_DEPENDS transcripts/*.txt)
set(sample ${transcripts})
set(rank_counts 2 3 4)
set(cases_on_ranks "*same bits for any*,a matrix times*")
if(NOT NDC_TEST_MATRIX)
  list(FILTER sample INCLUDE REGEX "/(arrays|functions|operators|reductions|warnings)\\.txt$")
  set(rank_counts 3)
else()
  string(APPEND cases_on_ranks ",programs give*,random programs*,any layout*,sorts agree*,a loop*")
endif()

# Replays transcripts on that many threads, with further settings.
function(ndc_transcripts name files threads)
  ndc_test(${name} ENVIRONMENT ${ARGN}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_transcripts.sh ${PROJECT_BINARY_DIR} ${threads} ${files})
endfunction()

ndc_transcripts(transcripts/default "${transcripts}" 2)
ndc_transcripts(transcripts/tiny-5-threads "${transcripts}" 5 NDC_BLOCK=3 NDC_TILE=64)
ndc_transcripts(transcripts/tiny-1-thread "${sample}" 1 NDC_BLOCK=3 NDC_TILE=64)
foreach(isa ${NDC_ISAS})
  ndc_transcripts(transcripts/${isa} "${sample}" 3 NDC_ISA=${isa} NDC_JIT=always NDC_BLOCK=100 NDC_TILE=4K)
endforeach()

ndc_test(units COMMAND ndc_units --test-suite-exclude=device,nvrtc)
ndc_test(threads COMMAND ndc_threads)
ndc_test(examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_examples.sh $<TARGET_FILE:ndc>
                          ${PROJECT_SOURCE_DIR}/examples)
ndc_test(manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_manual.sh $<TARGET_FILE:ndc_manual>
                        ${PROJECT_SOURCE_DIR}/docs/functions.md)
file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
# Every other page must have examples.
list(FILTER pages EXCLUDE REGEX "/(architecture|cluster|functions|gpu|install|performance|trust)\\.md$")
ndc_test(docs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_docs.sh ${PROJECT_BINARY_DIR}
                      ${PROJECT_SOURCE_DIR}/README.md ${pages})
if(NDC_SANITIZE)
  ndc_test(quick/inputs COMMAND ndc_units "--test-case=the fuzzers*")
  foreach(name syntax python formats hdf5 csv)
    ndc_transcripts(quick/${name} ${CMAKE_CURRENT_SOURCE_DIR}/transcripts/${name}.txt 2)
  endforeach()
  # The rest preload libraries, cap the address space or run in an emulator, which sanitizers do not allow.
  return()
endif()

file(GLOB system_transcripts CONFIGURE_DEPENDS system/*.txt)
foreach(transcript ${system_transcripts})
  get_filename_component(name ${transcript} NAME_WE)
  ndc_transcripts(system/${name} ${transcript} 2 KILL_LIBRARY=$<TARGET_FILE:ndc_kill_at_write>)
endforeach()
ndc_test(includes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.sh ${PROJECT_SOURCE_DIR})
ndc_test(install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_install.sh ${PROJECT_BINARY_DIR})

# These run on OpenCL from an empty cache, and leave their kernels for NVRTC. PoCL would otherwise
# compile each kernel twice.
set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels)
set(on_device XDG_CACHE_HOME=${kernels}/cache NDC_DUMP_KERNELS=${kernels}/source
              POCL_WORK_GROUP_SPECIALIZATION=0)
add_test(NAME device/clean COMMAND ${CMAKE_COMMAND} -E rm -rf ${kernels})
ndc_test(device/oracle COMMAND ndc_units --test-suite=device --source-file=*oracle* ENVIRONMENT ${on_device})
ndc_test(device/units COMMAND ndc_units --test-suite=device --source-file-exclude=*oracle*
         ENVIRONMENT ${on_device})
file(GLOB device_transcripts CONFIGURE_DEPENDS gpu/*.txt)
set(device_tests device/oracle device/units)
foreach(transcript ${device_transcripts})
  get_filename_component(name ${transcript} NAME_WE)
  ndc_transcripts(device/${name} ${transcript} 2 NDC_DEVICE=opencl ${on_device})
  list(APPEND device_tests device/${name})
endforeach()
ndc_test(device/nvrtc COMMAND ndc_units --test-suite=nvrtc ENVIRONMENT ${on_device})
set_tests_properties(${device_tests} PROPERTIES DEPENDS device/clean)
set_tests_properties(device/nvrtc PROPERTIES DEPENDS "${device_tests}" SKIP_REGULAR_EXPRESSION "skipped: ")

# One test for each transcript, as every command waits for MPI to start.
set(offline ${CMAKE_CURRENT_SOURCE_DIR}/offline.sh ${PROJECT_BINARY_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/check_transcripts.sh ${PROJECT_BINARY_DIR})
file(GLOB cluster_transcripts CONFIGURE_DEPENDS cluster/*.txt)
foreach(transcript ${transcripts} ${cluster_transcripts})
  get_filename_component(name ${transcript} NAME_WE)
  if(transcript MATCHES "/cluster/[^/]*$")
    ndc_test(cluster/${name} COMMAND ${offline} 2 ${transcript}
             ENVIRONMENT KILL_LIBRARY=$<TARGET_FILE:ndc_kill_at_write>)
    continue()
  endif()
  foreach(ranks ${rank_counts})
    math(EXPR threads "2 - ${ranks} % 2")
    ndc_test(${ranks}-ranks/${name} COMMAND ${offline} ${threads} ${transcript}
             ENVIRONMENT NDC_RANKS=${ranks} NDC_BLOCK=3 NDC_TILE=64)
  endforeach()
endforeach()

ndc_test(3-ranks/units COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/offline.sh ${PROJECT_BINARY_DIR}
         ${CMAKE_CURRENT_SOURCE_DIR}/launch.sh 3 $<TARGET_FILE:ndc_units> --mpi
         "--test-case=${cases_on_ranks}")

# The longest start first, so that none runs by itself at the end.
set_tests_properties(system/saving system/saving_folders units 3-ranks/units 3-ranks/subcommands cluster/results cluster/failures
                     PROPERTIES COST 1000)

if(avx2 IN_LIST NDC_ISAS)
  # Nehalem has no AVX, so any instruction that escaped its kernel set is a crash.
  ndc_transcripts(transcripts/nehalem "${sample}" 2 "NDC_EMULATOR=qemu-x86_64 -cpu Nehalem")
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    list(SUBLIST NDC_ISAS 1 -1 objects)
    list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:ndc_kernels_\\0>")
    add_test(NAME isolated-kernels COMMAND_EXPAND_LISTS
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/isolated_kernels.sh ${objects})
    set_tests_properties(isolated-kernels PROPERTIES FIXTURES_REQUIRED built)
  endif()
endif()
