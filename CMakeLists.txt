cmake_minimum_required(VERSION 3.21)
project(ndc VERSION 0.1.0 DESCRIPTION "command-line calculator for arrays in files" LANGUAGES CXX)

option(NDC_WARNINGS_AS_ERRORS "Fail the build on a compiler warning in the source" OFF)
option(NDC_STATIC "Link HDF5 and the C++ runtime statically, where possible, to start faster" ON)
option(NDC_MPI "Build the module for --mpi, if MPI is installed" ON)
option(NDC_TESTS "Define the tests (built by the target ndc_tests)" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Only kernels gain from -O3, and they ask for it themselves.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_program(NDC_CCACHE ccache)
if(NDC_CCACHE AND NOT NDC_SANITIZE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # In this mode a miss does not run the preprocessor twice.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1 ${NDC_CCACHE})
endif()

include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(NDC_LIBRARY_DESTINATION ${CMAKE_INSTALL_LIBDIR}/ndc)

include(cmake/Sanitizers.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)
include(cmake/Kernels.cmake)
include(cmake/Startup.cmake)

# What every target of the product is compiled with.
add_library(ndc_options INTERFACE)
target_include_directories(ndc_options INTERFACE ${PROJECT_SOURCE_DIR})
# Contracting a * b + c would differ from NumPy, and between instruction sets.
target_compile_options(ndc_options INTERFACE -Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off
                       $<$<BOOL:${NDC_WARNINGS_AS_ERRORS}>:-Werror>)

# Collecting garbage below 1 GB costs GCC up to a fifth of its time on a large unit.
target_compile_options(ndc_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)

# Those with small units come last, so that no core is idle at the end of a build.
add_subdirectory(engine)
add_subdirectory(cli)
add_subdirectory(io)
add_subdirectory(parser)
include(cmake/Packages.cmake)
if(NDC_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
