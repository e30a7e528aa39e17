#pragma once

#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/dot_access.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/object.h"

namespace ndc::interpreter {

/// A named tuple with more fields than items, as the results of SciPy's tests are.
class ResultTuple final : public Object {
 public:
  /// `fields` is a named tuple, of which the first `count` become the items.
  ResultTuple(const Sequence& fields, Index count)
      : fields_(fields),
        tuple_(tuple_of({fields.items().begin(), fields.items().begin() + count})) {}

  const Value& tuple() const { return tuple_; }

  std::string_view type_name() const override { return fields_.fields().title; }
  std::string description() const override { return formatted("a {}", type_name()); }
  int depth() const override { return fields_.depth(); }
  std::string text(bool /*is_quoted*/) const override { return repr_of(fields_); }
  std::optional<Items> items() const override { return items_in(tuple_); }

  std::optional<Value> item(const Value& key) const override {
    const auto* name = key.as<std::string>();
    if (name == nullptr) return subscript_of(tuple_, key);
    // The older name, which SciPy's two correlations still have.
    const bool is_alias = *name == "correlation" && fields_.fields().names == "statistic pvalue";
    return attribute_of(fields_, is_alias ? "statistic" : *name);
  }

 private:
  Sequence fields_;
  Value tuple_;
};

}  // namespace ndc::interpreter
