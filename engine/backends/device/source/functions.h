#pragma once

#include <string>

#include "engine/types/dtype.h"

// The generic functions in functions/*.cl, from which kernels are made. OpenCL C has no templates,
// so they are instantiated as text.
//
// A definition starts a line with the dtypes that it is for, such as `[i u f4]`: the letters of
// kinds, the codes of single dtypes, or `*`. `f` leaves out float16. After a `>` come those of a
// second dtype. The first definition that matches is used. In it:
//   T, S                  are the two dtypes;
//   U, W                  are unsigned, of T's width and at least as wide as int;
//   R                     is the type of T's parts, and BITS is T's width;
//   $name, $name<A,B>     is an instance for T, or for other dtypes.
//
// A ufunc is the function of its name. T is its first operand's dtype, and S the last one's, or the
// result's if there is only one operand. NAME_fault takes the result too, and gives a Fault.

namespace ndc::device {

/// The C type of an element.
std::string c_type(DType dtype);

/// How a kernel refers to an instance of a function or a type.
std::string instance_of(std::string_view name, DType first, DType second);
inline std::string instance_of(std::string_view name, DType dtype) {
  return instance_of(name, dtype, dtype);
}

bool has_instance(std::string_view name, DType first, DType second);

/// A whole program: the prelude, the instances that the kernel needs, and the kernel.
std::string program_with(std::string_view kernel);

}  // namespace ndc::device
