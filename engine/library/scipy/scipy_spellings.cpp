#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/kinds/sparse.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/table.h"

// SciPy's functions that ndc has under another name, or with other defaults.

namespace ndc::library {
namespace {

Value sparse_array(const Arguments& given) {
  const Value& source = given["arg1"];
  const std::span<const Value> parts = tuple_items(source);
  Value result;
  if (!is_tuple(source)) {
    result = call("sparse", {source});
    if (given.has("shape") && given.get("shape", to_indices) != shape_in(result))
      throw given.error("shape", "the array has shape {}", shape_in(result));
  } else if (parts.size() == 2 && has_items(parts[1])) {
    const Value coords = call("stack", {parts[1], integer(1)});
    const Value shape = given.has("shape")
                            ? given["shape"]
                            : call("add", {call("max", {coords, integer(0)}), integer(1)});
    result = call("sparse", {parts[0], coords, shape});
  } else {
    throw Error("{} takes an array, or (data, (rows, columns))", given.function_name())
        .uncatchable();
  }
  return given.has("dtype") ? call("astype", {result, given["dtype"]}) : result;
}

}  // namespace

Builtins scipy_spellings() {
  Builtins functions{
      {"scipy.linalg.cholesky", "a, lower=False",
       "`linalg.cholesky`, but upper triangular unless `lower`.",
       "scipy.linalg.cholesky([[4, 2], [2, 10]])",
       [](const Arguments& given) {
         return call(*find_function("linalg.cholesky"),
                     {{{}, given["a"]}, {"upper", boolean(!given.flag("lower"))}});
       }},
      {"scipy.linalg.qr", "a, *, mode='full'", "`linalg.qr`. The modes are full and economic.",
       "scipy.linalg.qr(ones((3, 2)))[0].shape",
       [](const Arguments& given) {
         const bool is_full = given.choice("mode", "full economic") == 0;
         return call("linalg.qr", {given["a"], std::string(is_full ? "complete" : "reduced")});
       }},
      {"scipy.sparse.coo_array scipy.sparse.csr_array scipy.sparse.csc_array",
       "arg1, shape=None, dtype=None",
       "`sparse`, of a dense array or of `(data, (rows, columns))`.",
       "scipy.sparse.csr_array(([5, 7], ([0, 1], [1, 0]))).toarray()", sparse_array},
      {"scipy.sparse.issparse", "x", "Whether it is a sparse array.",
       "scipy.sparse.issparse(ones(2))",
       [](const Arguments& given) { return boolean(kind_as<Sparse>(given["x"]) != nullptr); }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
