#pragma once

#include "engine/cpu/kernels/elements.h"
#include "engine/ufunc/ufunc.h"

// An operation is a struct with:
//   info                             its UfuncInfo;
//   Loops                            a list of Signatures, in the order in which they are tried;
//   apply(x, ..)                     one element, whose type gives the result's dtype, or
//   apply_block(x, .., out, count)   many, with a result of the first operand's dtype;
//   fault(x, ..)                     optionally, the Fault that these operands raise.

namespace ndc::NDC_ISA {

template <class... Inputs>
struct Signature {};

template <class... T>
Types<Signature<T>...> unary_signatures(Types<T...>);
template <class... T>
Types<Signature<T, T>...> binary_signatures(Types<T...>);

/// A loop for each listed type, with all operands of that type.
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
Fault run_on(Stored<decltype(result_of<Operation, In...>())>* out, Index count,
             const Stored<In>*... x) {
  if constexpr (requires { Operation::fault(In{}...); }) {
    for (Index index = 0; index < count; ++index) {
      const Fault fault = Operation::fault(x[index]...);
      if (fault != Fault::none) return fault;
    }
  }
  if constexpr (has_block_form<Operation, In...>) {
    Operation::apply_block(x..., out, count);
  } else {
#pragma omp simd
    for (Index index = 0; index < count; ++index) {
      out[index] = Operation::apply(static_cast<In>(x[index])...);
    }
  }
  return Fault::none;
}

template <class Operation, class... In>
Fault kernel(const std::byte* const* operands, std::byte* out, Index count) {
  using Result = decltype(result_of<Operation, In...>());
  return [&]<std::size_t... Position>(std::index_sequence<Position...>) {
    return run_on<Operation, In...>(elements<Result>(out), count,
                                    elements<In>(operands[Position])...);
  }
  (std::index_sequence_for<In...>{});
}

template <class Operation, class... In>
consteval Loop make_loop(Signature<In...>) {
  using Result = decltype(result_of<Operation, Computed<In>...>());
  const bool rounds_to_half = std::same_as<Result, float> && (std::same_as<In, Half> || ...);
  return {{dtype_of<In>...},
          rounds_to_half ? DType::float16 : dtype_of<Result>,
          kernel<Operation, Computed<In>...>};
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

/// The rows of the ufunc table for these operations.
template <class... Operations>
inline constexpr std::array<Ufunc, sizeof...(Operations)> family{
    Ufunc{Operations::info, arity_of(typename Operations::Loops{}), loops_of<Operations>}...};

}  // namespace ndc::NDC_ISA
