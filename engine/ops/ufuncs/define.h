#pragma once

#include "engine/ops/simd/elements.h"
#include "engine/ops/ufunc.h"

// An operation is a struct with:
//   info                             its UfuncInfo;
//   Loops                            a list of Signatures, in the order in which they are tried;
//   apply(x, ..)                     one element, whose type gives the result's dtype, or
//   apply_block(x, .., out, count)   many, with a result of the first operand's dtype;
// and optionally:
//   fault(x, ..)                     the Fault that these operands raise;
//   wrapped(x, .., result)           for integers, a value that is not 0 if the result wrapped;
//   cannot_wrap<T>(x_bits, y_bits)   where that is slow, a test of the bits that a block uses;
//   keeps_small_floats                       if `apply` takes a SmallFloat;
//   often_accumulates                if `apply`, which must be exact, is worth a running kernel;
//   Second                           the operation that gives a second output.

namespace ndc::ops::NDC_ISA {

template <class... Inputs>
struct Signature {};

template <class... T>
Types<Signature<T>...> unary_signatures(Types<T...>);
template <class... T>
Types<Signature<T, T>...> binary_signatures(Types<T...>);

/// A loop for each listed type, with all operands of that type. MlFloats need none, since they
/// borrow that of float32.
template <class... Lists>
using Unary = decltype(unary_signatures(Join<Lists...>{}));
template <class... Lists>
using Binary = decltype(binary_signatures(Join<Lists...>{}));

template <class Operation, class First, class... Rest>
inline constexpr bool has_block_form = requires(const First* x, const Rest*... others, First* out) {
  Operation::apply_block(x, others..., out, Index{});
};

template <class Operation, class First, class... Rest>
auto result_of() {
  if constexpr (has_block_form<Operation, First, Rest...>) {
    return First{};
  } else {
    return Operation::apply(First{}, Rest{}...);
  }
}

template <class Operation, class... In>
Fault first_fault([[maybe_unused]] Index count, [[maybe_unused]] const In*... x) {
  if constexpr (requires { Operation::fault(In{}...); }) {
    for (Index index = 0; index < count; ++index) {
      const Fault fault = Operation::fault(x[index]...);
      if (fault != Fault::none) return fault;
    }
  }
  return Fault::none;
}

template <class Operation, class... In>
Fault run_on(Stored<decltype(result_of<Operation, In...>())>* out, Index count,
             const Stored<In>*... x) {
  if (const Fault fault = first_fault<Operation>(count, x...); fault != Fault::none) return fault;
  if constexpr (has_block_form<Operation, In...>) {
    Operation::apply_block(x..., out, count);
  } else if constexpr ((std::same_as<In, Text> || ...)) {
    // These may throw, which the body of a simd loop must not.
    for (Index index = 0; index < count; ++index)
      out[index] = Operation::apply(static_cast<In>(x[index])...);
  } else {
#pragma omp simd
    for (Index index = 0; index < count; ++index) {
      out[index] = Operation::apply(static_cast<In>(x[index])...);
    }
  }
  return Fault::none;
}

/// Joins in the bits that a value needs, its sign aside.
template <Integer T>
FlagFor<T> with_bits_of(FlagFor<T> bits, T x) {
  return bits | (std::signed_integral<T> ? x ^ (x >> (8 * sizeof(T) - 1)) : x);
}

template <class Operation, class T, class... Rest>
Fault run_checked(T* __restrict out, Index count, const T* x, const Rest*... y) {
  if (const Fault fault = first_fault<Operation>(count, x, y...); fault != Fault::none)
    return fault;
  FlagFor<T> wrapped = 0;
  if constexpr (requires { Operation::template cannot_wrap<T>(0, 0); }) {
    FlagFor<T> x_bits = 0;
    FlagFor<T> y_bits = 0;
    for (Index index = 0; index < count; ++index) {
      out[index] = Operation::apply(x[index], y[index]...);
      x_bits = with_bits_of(x_bits, x[index]);
      ((y_bits = with_bits_of(y_bits, y[index])), ...);
    }
    if (Operation::template cannot_wrap<T>(x_bits, y_bits)) return Fault::none;
    for (Index index = 0; index < count; ++index)
      wrapped |= Operation::wrapped(x[index], y[index]..., out[index]);
  } else {
    for (Index index = 0; index < count; ++index) {
      out[index] = Operation::apply(x[index], y[index]...);
      wrapped |= Operation::wrapped(x[index], y[index]..., out[index]);
    }
  }
  return wrapped != 0 ? Fault::wrapped : Fault::none;
}

template <class Operation, bool Checked, class... In>
Fault kernel(const std::byte* const* operands, std::byte* out, Index count) {
  using Result = decltype(result_of<Operation, In...>());
  return [&]<std::size_t... Position>(std::index_sequence<Position...>) {
    if constexpr (Checked) {
      return run_checked<Operation>(elements<Result>(out), count,
                                    elements<In>(operands[Position])...);
    } else {
      return run_on<Operation, In...>(elements<Result>(out), count,
                                      elements<In>(operands[Position])...);
    }
  }
  (std::index_sequence_for<In...>{});
}

template <class Operation, class T>
Fault running_kernel(const std::byte* values, std::byte* totals, Index count, Index distance) {
  const auto* x = elements<T>(values);
  auto* out = elements<T>(totals);
  bool wrapped = false;
  for (Index lane = 0; lane < distance; ++lane) {
    auto total = static_cast<T>(out[lane - distance]);
    for (Index index = lane; index < count; index += distance) {
      const T next = Operation::apply(total, static_cast<T>(x[index]));
      if constexpr (Integer<T> && requires { Operation::wrapped(T{}, T{}, T{}); })
        wrapped |= Operation::wrapped(total, x[index], next) != 0;
      out[index] = total = next;
    }
  }
  return wrapped ? Fault::wrapped : Fault::none;
}

template <class Operation, class First, class... Rest>
consteval Loop make_loop(Signature<First, Rest...>) {
  Loop loop{{dtype_of<First>, dtype_of<Rest>...}, dtype_of<First>, nullptr};
  if constexpr (SmallFloat<First> && requires { Operation::keeps_small_floats; }) {
    loop.kernel = kernel<Operation, false, First, Rest...>;
    loop.output = dtype_of<decltype(result_of<Operation, First, Rest...>())>;
    loop.keeps_small_floats = true;
  } else {
    using Result = decltype(result_of<Operation, Computed<First>, Computed<Rest>...>());
    const bool has_half = (std::same_as<First, Half> || ... || std::same_as<Rest, Half>);
    loop.output = std::same_as<Result, float> && has_half ? DType::float16 : dtype_of<Result>;
    loop.kernel = kernel<Operation, false, Computed<First>, Computed<Rest>...>;
  }
  if constexpr (Integer<First> && requires { Operation::wrapped(First{}, Rest{}..., First{}); }) {
    loop.checked_kernel = kernel<Operation, true, First, Rest...>;
  }
  loop.can_fail = requires { Operation::fault(First{}, Rest{}...); };
  // An error in a running total is found only by the plain kernel.
  if constexpr (is_number(dtype_of<First>) && (is_number(dtype_of<Rest>) && ...) &&
                requires { Operation::often_accumulates; })
    loop.running_kernel = running_kernel<Operation, Computed<First>>;
  return loop;
}

template <class Operation, class... Signatures>
consteval auto make_loops(Types<Signatures...>) {
  return std::array{make_loop<Operation>(Signatures{})...};
}

template <class... In, class... Others>
consteval int arity_of(Types<Signature<In...>, Others...>) {
  return sizeof...(In);
}

template <class Operation>
inline constexpr auto loops_of = make_loops<Operation>(typename Operation::Loops{});

template <class Operation>
consteval Ufunc make_ufunc();

template <class Operation>
inline constexpr Ufunc ufunc_of = make_ufunc<Operation>();

template <class Operation>
consteval Ufunc make_ufunc() {
  Ufunc ufunc{Operation::info, arity_of(typename Operation::Loops{}), loops_of<Operation>};
  if constexpr (requires { typename Operation::Second; })
    ufunc.second = &ufunc_of<typename Operation::Second>;
  return ufunc;
}

/// The rows of the ufunc table for these operations.
template <class... Operations>
inline constexpr std::array<Ufunc, sizeof...(Operations)> family{make_ufunc<Operations>()...};

}  // namespace ndc::ops::NDC_ISA
