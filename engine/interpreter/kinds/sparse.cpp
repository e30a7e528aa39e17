#include "engine/interpreter/kinds/sparse.h"

#include "engine/algorithms/sparse/parts.h"
#include "engine/exec/configuration.h"
#include "engine/exec/materialize.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::interpreter {

const algorithms::SparseArray& Sparse::array() const {
  if (array_) {
    exec::materialize_if_reused(array_->values);
    return *array_;
  }
  if (exec::settings().headers_only)
    throw Error("this needs the entries of a sparse array").because(Error::Cause::needs_data);
  const SparseParts parts = file_->structure()->sparse_parts(SparseParts::Scheme::coordinates);
  try {
    return array_.emplace(algorithms::sparse_from_parts(file_->type().shape, parts));
  } catch (Error& error) {
    const bool names_file =
        std::string_view(error.what()).find(file_->describe()) != std::string::npos;
    throw names_file ? error : error.about(file_->describe());
  }
}

std::string Sparse::advice(const Request& request) const {
  if (request.method() == Method::assign || request.method() == Method::at)
    return "a sparse array cannot be changed in place: add another to it, or work on asarray(x)";
  if (request.method() != Method::call && request.method() != Method::call_on_first)
    return "asarray(x) gives a plain array, with all the zeros";
  if (request.function().traits.scaling != Scaling::none && request.subject().value.kind()) {
    return "its zeros would not stay zero, as 0 * inf and 0 / 0 are NaN; replace such factors with "
           "where(), or use asarray(x)";
  }
  return "a sparse array takes only what keeps its zeros zero; asarray(x) gives a plain array";
}

std::string Sparse::summary() const { return formatted("sparse, {} stored", array().count()); }

StructurePtr Sparse::structure() const {
  const auto structure = std::make_shared<Structure>();
  structure->sparse_parts = [self = shared_from_this()](SparseParts::Scheme scheme) {
    return algorithms::parts_of(self->array(), scheme);
  };
  return structure;
}

SourcePtr Sparse::stored(const NodePtr& elements) const {
  if (file_) return file_;
  return sparse_source(
      elements->type(), "a sparse array",
      [own = structure()] { return own->sparse_parts(SparseParts::Scheme::coordinates); }, {});
}

Value sparse_value(algorithms::SparseArray array) {
  limit_growth(array);
  NodePtr elements = algorithms::dense_form(array);
  return {std::move(elements), std::make_shared<Sparse>(std::move(array))};
}

Value sparse_value(const SourcePtr& source) {
  const auto kind = std::make_shared<Sparse>(source);
  NodePtr elements = algorithms::dense_form(source->type(), [kind] { return kind->array(); });
  return {std::move(elements), kind};
}

algorithms::SparseArray to_sparse(const Value& value) {
  const auto* sparse = kind_as<Sparse>(value);
  return sparse != nullptr ? sparse->array() : algorithms::sparse_from_dense(to_array(value));
}

}  // namespace ndc::interpreter
