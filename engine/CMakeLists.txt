# This takes longest to compile, so it comes first.
ndc_add_part(ndc_decompositions algorithms/linalg/decompositions)
target_link_libraries(ndc_decompositions PUBLIC ndc_lapack PRIVATE ndc::eigen)
target_compile_options(ndc_decompositions PRIVATE
                       -include engine/algorithms/linalg/decompositions/cancellable_eigen.h)

# It shares Eigen's templates with the decompositions, and the linker may keep either copy.
ndc_add_part(ndc_fitting algorithms/fitting)
target_link_libraries(ndc_fitting PUBLIC ndc_core PRIVATE ndc::eigen)
target_compile_options(ndc_fitting PRIVATE
                       -include engine/algorithms/linalg/decompositions/cancellable_eigen.h)

ndc_add_part(ndc_core base types storage parallel parallel/ranks storage/chunks storage/composite storage/groups)
target_link_libraries(ndc_core PUBLIC ndc::fmt Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
cmake_path(ABSOLUTE_PATH NDC_LIBRARY_DESTINATION BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE library_folder)
cmake_path(RELATIVE_PATH library_folder BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(ndc_core PRIVATE NDC_LIBRARY_FOLDER="${library_folder}")
# These have the only loops over elements in the core, which -O2 would not vectorise.
set_source_files_properties(storage/box_copy.cpp storage/file_dtype.cpp PROPERTIES COMPILE_OPTIONS
                            $<$<NOT:$<CONFIG:Debug>>:-O3>)

ndc_add_part(ndc_evaluator ops graph plan backends/cpu exec)
target_link_libraries(ndc_evaluator PUBLIC ndc_core PRIVATE ndc::random123 ndc::unistring)
set_source_files_properties(ops/scalar_ufuncs.cpp ops/text_ufuncs.cpp ops/conversions.cpp PROPERTIES
                            COMPILE_DEFINITIONS NDC_ISA=baseline COMPILE_OPTIONS -fopenmp-simd)
ndc_add_kernels(ndc_evaluator ops/ufuncs backends/cpu/kernels)
ndc_add_module(special program ops/special_module/entry.cpp ndc::boost_math)

# These two lie between parts of the evaluator, and are targets of their own only to be compiled cold.
ndc_add_part(ndc_jit COLD RECURSIVE backends/jit)
target_link_libraries(ndc_jit PUBLIC ndc_evaluator PRIVATE asmjit::asmjit)
target_link_libraries(ndc_evaluator PUBLIC ndc_jit)

ndc_add_part(ndc_device COLD RECURSIVE backends/device)
target_link_libraries(ndc_device PUBLIC ndc_evaluator)
target_link_libraries(ndc_evaluator PUBLIC ndc_device)
ndc_embed_text(ndc_device ndc::device prelude_text backends/device/source/prelude.cl)
ndc_embed_text(ndc_device ndc::device functions_text backends/device/source/functions/*.cl)

ndc_add_part(ndc_algorithms algorithms algorithms/fourier algorithms/gather algorithms/scan algorithms/signal algorithms/sort
             algorithms/linalg algorithms/sparse algorithms/statistics)
target_link_libraries(ndc_algorithms PUBLIC ndc_evaluator PRIVATE ndc::eigen ndc::random123)
ndc_add_part(ndc_images algorithms/images algorithms/stencil)
target_link_libraries(ndc_images PUBLIC ndc_algorithms)
# It has loops over elements, which -O2 would neither unroll nor vectorise.
target_compile_options(ndc_images PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
ndc_add_part(ndc_lapack COLD algorithms/linalg/lapack)
target_link_libraries(ndc_lapack PUBLIC ndc_algorithms)
ndc_add_module(sort program algorithms/sort/highway_module/entry.cpp PkgConfig::highway)

ndc_add_part(ndc_interpreter interpreter interpreter/aliasing interpreter/calls interpreter/text interpreter/values)
target_link_libraries(ndc_interpreter PUBLIC ndc_algorithms ndc_parser ndc_kinds)
# Otherwise a loop over plain numbers gains or loses a fifth with where the linker happens to put it.
target_compile_options(ndc_interpreter PRIVATE -falign-functions=64)

# The kinds and datasets are one layer with the interpreter, and a target of their own only to be compiled cold.
ndc_add_part(ndc_kinds COLD interpreter/kinds interpreter/datasets)
target_link_libraries(ndc_kinds PUBLIC ndc_interpreter)

ndc_add_part(ndc_library COLD library library/numpy library/pictures library/python library/xarray)
target_link_libraries(ndc_library PUBLIC ndc_interpreter ndc_decompositions ndc_scipy)
# It is one layer with the rest of the library, and a target of its own to be compiled beside that.
ndc_add_part(ndc_scipy COLD RECURSIVE library/scipy)
target_link_libraries(ndc_scipy PUBLIC ndc_library ndc_fitting ndc_images)

if(NDC_MPI)
  add_subdirectory(parallel/mpi)
endif()
