# The shortest runs take about 2 ms, most of it in mapping the program and in cache misses.
include(CheckLinkerFlag)

# Puts the functions that every run calls next to each other, so that it touches a third as many
# pages. scripts/list-startup-functions.sh writes their list. A stale one costs only that gain.
function(ndc_order_functions target)
  set(list ${PROJECT_SOURCE_DIR}/cmake/startup_functions.txt)
  set(script ${PROJECT_BINARY_DIR}/startup_functions.ld)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(READ ${list} names)
  string(REGEX REPLACE "([^\n]+)" "*(.text.\\1 .text.startup.\\1)" sections "${names}")
  file(CONFIGURE OUTPUT ${script} CONTENT "SECTIONS { .text.start : {\n${sections}} } INSERT BEFORE .text;\n")
  # gold does not know INSERT.
  check_linker_flag(CXX LINKER:-T,${script} NDC_LINKER_ORDERS_FUNCTIONS)
  if(NDC_LINKER_ORDERS_FUNCTIONS)
    target_link_options(${target} PRIVATE LINKER:-T,${script})
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
    target_compile_options(ndc_options INTERFACE -ffunction-sections)
  endif()
endfunction()

function(ndc_link_for_quick_start target)
  # Relocating a position-independent program would take a tenth of the shortest runs.
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc -no-pie)
  # gold would export some of that runtime, and break the shared one that an OpenCL driver loads.
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,libstdc++.a)
  # Code that begins on a huge page is mapped with a few faults, and not with fifty.
  target_link_options(${target} PRIVATE LINKER:-z,max-page-size=0x200000)
  ndc_order_functions(${target})
  # The linker writes in small pieces, which stay in the page cache as single pages. Written again
  # in one piece, the program is mapped faster and starts an eighth sooner.
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
                     COMMAND dd if=$<TARGET_FILE:${target}> of=${target}.whole bs=32M status=none
                     COMMAND chmod +x ${target}.whole
                     COMMAND ${CMAKE_COMMAND} -E rename ${target}.whole $<TARGET_FILE:${target}>)
endfunction()
