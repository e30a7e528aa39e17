#pragma once

#include "engine/algorithms/sparse/sparse_array.h"
#include "engine/interpreter/calls/array_kind.h"

namespace ndc::interpreter {

/// It declines whatever would need all the elements.
class Sparse final : public ArrayKind, public std::enable_shared_from_this<Sparse> {
 public:
  explicit Sparse(algorithms::SparseArray array) : array_(std::move(array)) {}

  /// Reads nothing until array() is called.
  explicit Sparse(SourcePtr file) : file_(std::move(file)) {}

  /// Throws if its file is damaged.
  const algorithms::SparseArray& array() const;

  std::string_view name() const override { return "sparse"; }
  std::optional<Value> answer(const Request& request) const override;
  std::string advice(const Request& request) const override;
  std::string summary() const override;
  StructurePtr structure() const override;
  NodePtr stored_values(const NodePtr& /*elements*/) const override { return array().values; }
  SourcePtr stored(const NodePtr& elements) const override;
  SourcePtr file() const override { return file_; }

 private:
  mutable std::optional<algorithms::SparseArray> array_;
  SourcePtr file_;
};

Value sparse_value(algorithms::SparseArray array);

/// For a source whose structure is sparse.
Value sparse_value(const SourcePtr& source);

/// Its own, or else that of the elements that are not zero.
algorithms::SparseArray to_sparse(const Value& value);

}  // namespace ndc::interpreter
