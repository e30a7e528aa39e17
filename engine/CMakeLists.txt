file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp core/ranks/*.cpp)
add_library(ndc_core STATIC ${core_sources})
target_link_libraries(ndc_core PUBLIC ndc::fmt Threads::Threads PRIVATE ndc_options ${CMAKE_DL_LIBS})
cmake_path(ABSOLUTE_PATH NDC_LIBRARY_DESTINATION BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE library_folder)
cmake_path(RELATIVE_PATH library_folder BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(core/shared_library.cpp PROPERTIES
                            COMPILE_DEFINITIONS NDC_LIBRARY_FOLDER="${library_folder}")
# These have the only loops over elements in the core, which -O2 would not vectorise.
set_source_files_properties(core/box_copy.cpp core/file_dtype.cpp PROPERTIES COMPILE_OPTIONS
                            $<$<NOT:$<CONFIG:Debug>>:-O3>)

file(GLOB engine_sources CONFIGURE_DEPENDS
     ufunc/*.cpp graph/*.cpp vm/*.cpp sources/*.cpp plan/*.cpp exec/*.cpp routines/*.cpp
     routines/linalg/*.cpp routines/sort/*.cpp sparse/*.cpp)
add_library(ndc_engine STATIC cpu/dispatch.cpp cpu/sleef_library.cpp ${engine_sources})
target_link_libraries(ndc_engine PUBLIC ndc_core PRIVATE ndc_options Eigen3::Eigen ndc::random123)
target_compile_definitions(ndc_engine PRIVATE EIGEN_FAST_MATH=0)
file(GLOB linalg_sources CONFIGURE_DEPENDS routines/linalg/*.cpp)
set_source_files_properties(${linalg_sources} PROPERTIES COMPILE_OPTIONS
                            "-include;engine/routines/linalg/cancellable_eigen.h")

ndc_compile_by_folder(ndc_core ndc_engine)

file(GLOB kernel_sources CONFIGURE_DEPENDS cpu/kernels/*.cpp ufunc/families/*.cpp)
ndc_add_kernels(ndc_engine ${kernel_sources})
