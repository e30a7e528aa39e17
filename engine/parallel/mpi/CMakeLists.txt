set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  message(STATUS "MPI is missing, so --mpi will not work")
  return()
endif()

ndc_add_module(mpi mpi transport.cpp MPI::MPI_CXX)
