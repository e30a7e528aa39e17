# The sanitised builds of the Makefile. They are not optimised, which would add more to compiling than
# it takes from the tests that CI runs.
set(NDC_SANITIZE "" CACHE STRING "Build with sanitizers: address (with UBSan), thread, or fuzzer")
set(NDC_CHECKS_address -fsanitize=address,undefined -fno-sanitize-recover=all)
set(NDC_CHECKS_thread -fsanitize=thread)
set(NDC_CHECKS_fuzzer ${NDC_CHECKS_address} -fsanitize=fuzzer-no-link)
if(NDC_SANITIZE)
  if(NOT NDC_CHECKS_${NDC_SANITIZE})
    message(FATAL_ERROR "NDC_SANITIZE is address, thread or fuzzer, not ${NDC_SANITIZE}")
  endif()
  add_compile_options(${NDC_CHECKS_${NDC_SANITIZE}})
  add_link_options(${NDC_CHECKS_${NDC_SANITIZE}})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  set(CMAKE_BUILD_TYPE Debug)
  set(CMAKE_CXX_FLAGS_DEBUG -g1)
  set(NDC_STATIC OFF)
  set(NDC_MPI OFF)
endif()

# Halves the time of such a build. Other builds do without, so that a missing include shows.
function(ndc_precompile_standard_headers)
  foreach(target ${ARGN})
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <atomic> <cmath> <complex>
                              <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional>
                              <set> <span> <string> <variant> <vector>)
  endforeach()
endfunction()
