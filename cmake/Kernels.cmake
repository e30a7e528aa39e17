# The instruction sets that kernels are built for, weakest first. engine/ops/instruction_sets.cpp
# checks for the same features.
option(NDC_VECTOR_ISAS "On x86-64, also build kernels for AVX2 and AVX-512" ON)
# These are a tenth of the build, so by default they are built only where they can run.
if(EXISTS /proc/cpuinfo)
  file(STRINGS /proc/cpuinfo avx512_flags REGEX "^flags.* avx512vl" LIMIT_COUNT 1)
endif()
string(COMPARE NOTEQUAL "${avx512_flags}" "" has_avx512)
option(NDC_AVX512 "Whether the vector kernels include those for AVX-512" ${has_avx512})
set(NDC_ISAS baseline)
if(NDC_VECTOR_ISAS AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(APPEND NDC_ISAS avx2)
  if(NDC_AVX512)
    list(APPEND NDC_ISAS avx512)
  endif()
endif()
set(NDC_FLAGS_avx2 -mavx2 -mfma -mf16c)
set(NDC_FLAGS_avx512 ${NDC_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)

# Compiles the folders once for each instruction set, in a namespace of that name, into `target`.
function(ndc_add_kernels target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  foreach(isa ${NDC_ISAS})
    set(objects ndc_kernels_${isa})
    add_library(${objects} OBJECT ${sources})
    # Renaming Eigen keeps the linker from merging its functions across sets.
    target_compile_definitions(${objects} PRIVATE NDC_ISA=${isa} Eigen=Eigen_${isa})
    target_compile_options(${objects} PRIVATE ${NDC_FLAGS_${isa}} $<$<NOT:$<CONFIG:Debug>>:-O3>
                           -fopenmp-simd -fno-math-errno -fno-trapping-math -Wno-psabi -Wno-ignored-attributes)
    target_link_libraries(${objects} PRIVATE ndc_options ndc::eigen PkgConfig::sleef)
    ndc_compile_together(${objects} BY_FOLDER)
    # GCC would otherwise stop inlining into the loops once a large unit has grown by some share.
    target_compile_options(${objects} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=large-unit-insns=1000000>)
    if(NOT isa STREQUAL "baseline")
      # The linter needs to see each file once.
      set_target_properties(${objects} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
      string(TOUPPER NDC_HAS_${isa} definition)
      target_compile_definitions(${target} PRIVATE ${definition})
    endif()
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
  endforeach()
endfunction()
