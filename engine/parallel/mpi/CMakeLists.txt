set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  message(STATUS "MPI is missing, so --mpi will not work")
  return()
endif()

add_library(ndc_mpi MODULE transport.cpp)
target_link_libraries(ndc_mpi PRIVATE ndc_options MPI::MPI_CXX)
set_target_properties(ndc_mpi PROPERTIES PREFIX "" OUTPUT_NAME ndc-mpi INSTALL_RPATH_USE_LINK_PATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS ndc_mpi DESTINATION ${NDC_LIBRARY_DESTINATION} COMPONENT mpi)
