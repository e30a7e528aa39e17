#include <algorithm>
#include <numeric>

#include "engine/algorithms/linalg/products.h"
#include "engine/algorithms/sparse/sparse_products.h"
#include "engine/exec/materialize.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/sparse.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

NodePtr contracted(const NodePtr& a, const NodePtr& b, const std::vector<Index>& of_a,
                   const std::vector<Index>& of_b) {
  const Axes left = normalize_axes(of_a, a->ndim());
  const Axes right = normalize_axes(of_b, b->ndim());
  if (permuted(a->shape(), left) != permuted(b->shape(), right))
    throw Error("axes {} of shape {} do not line up with axes {} of shape {}", left, a->shape(),
                right, b->shape());
  const auto as_rows = [](const NodePtr& array, const Axes& summed) {
    const NodePtr merged = merge_last(array, summed);
    return reshape(merged, {element_count(without_last(merged->shape())), merged->length(-1)});
  };
  return reshape(matmul(as_rows(a, left), transpose(as_rows(b, right))),
                 followed_by(permuted(a->shape(), other_axes(left, a->ndim())),
                             permuted(b->shape(), other_axes(right, b->ndim()))));
}

NodePtr dot(const NodePtr& a, const NodePtr& b) {
  if (a->ndim() == 0 || b->ndim() == 0) return a * b;
  return b->ndim() <= 2 ? matmul(a, b) : contracted(a, b, {-1}, {-2});
}

Value inner(const Arguments& given) {
  const NodePtr a = given.array("a");
  const NodePtr b = given.array("b");
  return a->ndim() == 0 || b->ndim() == 0 ? a * b : contracted(a, b, {-1}, {-1});
}

Value tensordot(const Arguments& given) {
  const NodePtr a = given.array("a");
  const NodePtr b = given.array("b");
  if (has_items(given["axes"])) {
    const std::vector<Value> sides = given.get("axes", items_of);
    if (sides.size() != 2)
      throw given.error("axes", "axes must be a number, or the axes of each array");
    return contracted(a, b, to_indices(sides[0]), to_indices(sides[1]));
  }
  const Index count = given.count("axes");
  if (count > std::min(a->ndim(), b->ndim()))
    throw given.error("axes", "shapes {} and {} do not both have {} axes to sum over", a->shape(),
                      b->shape(), count);
  std::vector<Index> last(count);
  std::vector<Index> first(count);
  std::iota(last.begin(), last.end(), -count);
  std::iota(first.begin(), first.end(), 0);
  return contracted(a, b, last, first);
}

NodePtr matrix_by_vector(const NodePtr& matrix, const NodePtr& vector) {
  return subscript_axis(matmul(matrix, expand_dims(vector, -1)), -1, 0);
}

Value vecdot(const Arguments& given) {
  const auto vectors = [&](std::string_view name) {
    return move_axis(given.array_of_ndim(name, 1), given.index("axis"), -1);
  };
  return subscript_axis(matrix_by_vector(expand_dims(conjugated(vectors("x1")), -2), vectors("x2")),
                        -1, 0);
}

Value cross(const Arguments& given) {
  const auto axis_for = [&](std::string_view name) {
    return given.index(given.has("axis") ? "axis" : name);
  };
  const NodePtr a = move_axis(given.array("a"), axis_for("axisa"), -1);
  const NodePtr b = move_axis(given.array("b"), axis_for("axisb"), -1);
  if (a->length(-1) != 3 || b->length(-1) != 3)
    throw Error("cross needs vectors of length 3, but these have {} and {}", a->length(-1),
                b->length(-1));
  const auto term = [&](Index of_a, Index of_b) {
    return subscript_axis(a, -1, of_a) * subscript_axis(b, -1, of_b);
  };
  return stack({term(1, 2) - term(2, 1), term(2, 0) - term(0, 2), term(0, 1) - term(1, 0)},
               axis_for("axisc"));
}

Value kron(const Arguments& given) {
  const NodePtr a = with_ndim(given.array("a"), given.array("b")->ndim());
  const NodePtr b = with_ndim(given.array("b"), a->ndim());
  Shape spread_a;
  Shape spread_b;
  for (int axis = 0; axis < a->ndim(); ++axis) {
    spread_a = followed_by(spread_a, {a->length(axis), 1});
    spread_b = followed_by(spread_b, {1, b->length(axis)});
  }
  const NodePtr products = reshape(a, spread_a) * reshape(b, spread_b);
  Shape shape = a->shape();
  for (int axis = 0; axis < a->ndim(); ++axis) shape[axis] *= b->length(axis);
  return reshape(products, shape);
}

/// It multiplies first the neighbours whose product is smallest.
Value multi_dot(const Arguments& given) {
  std::vector<NodePtr> chain = given.get({}, to_arrays);
  if (chain.size() < 2) throw given.error({}, "multi_dot needs at least two arrays");
  const auto size_at = [&](std::size_t index) {
    return Int128{with_ndim(chain[index], 2)->length(0)} *
           (chain[index + 1]->ndim() > 1 ? chain[index + 1]->length(-1) : 1);
  };
  while (chain.size() > 1) {
    std::size_t best = 0;
    for (std::size_t index = 1; index + 1 < chain.size(); ++index)
      best = size_at(index) < size_at(best) ? index : best;
    chain[best] = dot(chain[best], chain[best + 1]);
    exec::limit_growth(chain[best]);
    chain.erase(chain.begin() + static_cast<Index>(best) + 1);
  }
  return chain[0];
}

Axes all_but(int ndim, const std::vector<Index>& summed) {
  Axes axes = c_order(ndim);
  for (const Index axis : summed) std::erase(axes, axis < 0 ? axis + ndim : axis);
  return axes;
}

Axes free_in_matmul(const Arguments& /*given*/, std::size_t operand, int ndim) {
  return ndim < 2 ? Axes() : Axes{operand == 0 ? ndim - 2 : ndim - 1};
}

Axes free_in_inner(const Arguments& /*given*/, std::size_t /*operand*/, int ndim) {
  return all_but(ndim, {-1});
}

Axes free_in_tensordot(const Arguments& given, std::size_t operand, int ndim) {
  if (has_items(given["axes"]))
    return all_but(ndim, length_of(given["axes"]) == 2
                             ? to_indices(items_of(given["axes"])[operand])
                             : Shape());
  Shape summed;
  for (Index axis = 0; axis < std::min<Index>(given.index("axes"), ndim); ++axis)
    summed.push_back(operand == 0 ? -1 - axis : axis);
  return all_but(ndim, summed);
}

std::optional<Value> sparse_product(const Value& left, const Value& right) {
  if ((!left.kind() && has_kind(left)) || (!right.kind() && has_kind(right))) return std::nullopt;
  require_lined_up(shape_in(left), shape_in(right));
  if (!right.kind()) return matmul(to_sparse(left), to_array(right));
  if (!left.kind()) return matmul(to_array(left), to_sparse(right));
  const SparseArray result = matmul(to_sparse(left), to_sparse(right));
  if (shape_in(left).size() > 1 || shape_in(right).size() > 1) return sparse_value(result);
  return reshape(dense_form(result), {});
}

std::optional<Value> sparse_matmul(const Request& request) {
  const Arguments& given = request.given();
  return given.has("dtype") ? std::nullopt : sparse_product(given["x1"], given["x2"]);
}

std::optional<Value> sparse_dot(const Request& request) {
  const Value& left = request.given()["a"];
  const Value& right = request.given()["b"];
  if (shape_in(left).empty() || shape_in(right).empty()) return call("multiply", {left, right});
  return shape_in(right).size() > 2 ? std::nullopt : sparse_product(left, right);
}

}  // namespace

Builtins product_functions() {
  return {
      {"matmul linalg.matmul", "x1:paired, x2:paired, out=None, *, dtype=None",
       "`x1 @ x2`: the matrix product, of stacks of matrices too.",
       "matmul([[1, 2], [3, 4]], [1, 1])",
       [](const Arguments& given) {
         for (const std::string_view name : {"x1", "x2"})
           require_cast(given.array(name)->dtype(), given.dtype().value_or(DType::complex128),
                        Casting::same_kind);
         return matmul(given.array("x1", given.dtype()), given.array("x2", given.dtype()));
       },
       Method::product, Traits{.free_axes = free_in_matmul, .sparse = sparse_matmul}},
      {"dot", "a:paired, b:paired, out=None",
       "Sums of products over the last axis of `a`, and the last but one of `b`.",
       "dot([1, 2], [3, 4])",
       [](const Arguments& given) { return dot(given.array("a"), given.array("b")); },
       Method::product, Traits{.free_axes = free_in_matmul, .sparse = sparse_dot}},
      {"vdot", "a:paired, b:paired",
       "The dot product of the flattened arrays, with the first conjugated.",
       "vdot([1j, 2], [1j, 3])",
       [](const Arguments& given) {
         return matmul(flattened(conjugated(given.array("a"))), flattened(given.array("b")));
       }},
      {"vecdot linalg.vecdot", "x1:paired, x2:paired, out=None, *, axis=-1",
       "Dot products along an axis, with the first conjugated. The other axes broadcast.",
       "vecdot([[1, 2], [3, 4]], [1, 10])", vecdot},
      {"matvec", "x1:paired, x2:paired, out=None", "Matrices by vectors. The other axes broadcast.",
       "matvec([[1, 2], [3, 4]], [1, 10])",
       [](const Arguments& given) {
         return matrix_by_vector(given.array_of_ndim("x1", 2), given.array_of_ndim("x2", 1));
       }},
      {"vecmat", "x1:paired, x2:paired, out=None",
       "Conjugated vectors by matrices. The other axes broadcast.",
       "vecmat([1, 10], [[1, 2], [3, 4]])",
       [](const Arguments& given) {
         return matrix_by_vector(swap_axes(given.array_of_ndim("x2", 2), -1, -2),
                                 conjugated(given.array_of_ndim("x1", 1)));
       }},
      {"inner", "a:paired, b:paired", "Sums of products over the last axes.",
       "inner([[1, 2], [3, 4]], [1, 10])", inner, Method::opaque,
       Traits{.free_axes = free_in_inner}},
      {"outer linalg.outer", "a:array, b:array, out=None",
       "The product of each element of `a` with each of `b`.", "outer([1, 2], [1, 10])",
       [](const Arguments& given) {
         return expand_dims(flattened(given.array("a")), 1) * flattened(given.array("b"));
       },
       Method::outer},
      {"tensordot linalg.tensordot", "a:paired, b:paired, axes=2",
       "Sums of products over the last `axes` of `a` and the first of `b`, or over two lists of "
       "axes.",
       "tensordot([[1, 2], [3, 4]], eye(2))", tensordot, Method::opaque,
       Traits{.free_axes = free_in_tensordot}},
      {"cross linalg.cross", "a:paired, b:paired, axisa=-1, axisb=-1, axisc=-1, axis=None",
       "The cross product of vectors of length 3.", "cross([1, 0, 0], [0, 1, 0])", cross},
      {"kron", "a, b:array",
       "The Kronecker product: a copy of `b` for each element of `a`, scaled by it.",
       "kron([1, 10], [1, 2, 3])", kron},
      {"linalg.multi_dot", "arrays:paired, *, out=None",
       "`dot` of a chain of matrices, in a cheap order.",
       "linalg.multi_dot([[1, 2], eye(2), [3, 4]])", multi_dot},
  };
}

}  // namespace ndc::library
