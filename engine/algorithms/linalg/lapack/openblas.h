#pragma once

#include <mutex>
#include <string>
#include <type_traits>

#include "engine/storage/buffer.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms::lapack {

/// Loads OpenBLAS, if that has not been tried. False if it is not installed, or if the address
/// space is too small for the buffers that it reserves.
bool is_available();

/// The routine of that name, such as `dgetrf`.
void* routine_named(const std::string& name);

/// OpenBLAS has one pool of threads. This waits for it, and says how many to use.
[[nodiscard]] std::unique_lock<std::mutex> use_threads(int count);

/// Calls the routine for float64 or complex128, and returns its `info`. Arguments other than
/// pointers are passed by reference, and lengths as 32-bit integers.
template <class T, class... Arguments>
int call(std::string_view name, Arguments... arguments) {
  const auto narrowed = []<class A>(A argument) {
    return static_cast<std::conditional_t<std::same_as<A, Index>, int, A>>(argument);
  };
  const auto address = []<class A>(const A& argument) -> const void* {
    if constexpr (std::is_pointer_v<A>) {
      return argument;
    } else {
      return &argument;
    }
  };
  // Fortran also takes the length of each string, and no routine here has more than three.
  using Routine =
      void(decltype(address(arguments))..., int*, std::size_t, std::size_t, std::size_t);
  int info = 0;
  reinterpret_cast<Routine*>(routine_named((Complex<T> ? "z" : "d") + std::string(name)))(
      address(narrowed(arguments))..., &info, 1, 1, 1);
  return info;
}

/// Memory for a routine, within the budget.
template <class T>
struct Workspace {
  explicit Workspace(Index count) : buffer(std::max<Index>(count, 1) * Index{sizeof(T)}) {}
  T* data() const { return reinterpret_cast<T*>(buffer.data()); }

  Buffer buffer;
};

/// Asks `routine(work, length)` how much it wants, and then runs it.
template <class T, class Routine>
int with_workspace(Routine routine) {
  T wanted{};
  routine(&wanted, Index{-1});
  const auto length = static_cast<Index>(std::real(wanted));
  return routine(Workspace<T>(length).data(), length);
}

}  // namespace ndc::algorithms::lapack
