# The instruction sets that kernels are built for, weakest first. engine/cpu/dispatch.cpp checks for
# the same features.
set(NDC_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(APPEND NDC_ISAS avx2 avx512)
endif()
set(NDC_FLAGS_avx2 -mavx2 -mfma -mf16c)
set(NDC_FLAGS_avx512 ${NDC_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)

# Compiles the sources once for each instruction set, in a namespace of that name, into `target`.
function(ndc_add_kernels target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # Kernels join conditions with | and & so that they do not branch.
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS
      "-Wno-unknown-warning-option;-Wno-bitwise-instead-of-logical;-Wno-bitwise-conditional-parentheses")
  endif()
  foreach(isa ${NDC_ISAS})
    set(objects ndc_kernels_${isa})
    add_library(${objects} OBJECT ${ARGN})
    # Renaming Eigen keeps the linker from merging its functions across sets. Its fast maths is
    # wrong for infinities and subnormals.
    target_compile_definitions(${objects} PRIVATE NDC_ISA=${isa} NDC_ISA_NAME="${isa}"
                               Eigen=Eigen_${isa} EIGEN_FAST_MATH=0)
    target_compile_options(${objects} PRIVATE ${NDC_FLAGS_${isa}} $<$<NOT:$<CONFIG:Debug>>:-O3>
                           -fopenmp-simd -fno-math-errno -fno-trapping-math -Wno-psabi -Wno-ignored-attributes)
    target_link_libraries(${objects} PRIVATE ndc_options Eigen3::Eigen PkgConfig::sleef)
    if(NOT isa STREQUAL "baseline")
      # The linter needs to see each file once.
      set_target_properties(${objects} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
  endforeach()
endfunction()
