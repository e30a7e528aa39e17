#pragma once

#include "engine/interpreter/values/object.h"
#include "engine/library/xarray/aggregation.h"

namespace ndc::library {

/// What `groupby`, `resample`, `rolling`, `coarsen` and `weighted` give: a value that waits to be
/// reduced.
class Grouping : public Object {
 public:
  explicit Grouping(Dataset dataset) : dataset_(std::move(dataset)) {}

  std::string_view type_name() const final { return "grouped"; }

  /// `dims` is set if the call names any.
  virtual Value aggregated(const Aggregation& how, const std::optional<Strings>& dims) const = 0;

  /// Whether only pandas has such a call, and not xarray.
  virtual bool is_spelt_as_in_pandas() const { return dataset_.form == Dataset::Form::table; }

  const Dataset& dataset() const { return dataset_; }

 protected:
  void set_dataset(Dataset dataset) { dataset_ = std::move(dataset); }

 private:
  Dataset dataset_;
};

/// The first argument of a method that only some kinds of Object have.
template <class Kind>
const Kind& receiver_as(const Arguments& given) {
  const auto* object = given[{}].as<ObjectPtr>();
  const auto* receiver = object != nullptr ? dynamic_cast<const Kind*>(object->get()) : nullptr;
  if (receiver != nullptr) return *receiver;
  throw given.error({}, "{} has no {}", describe(given[{}]),
                    unqualified_name(given.function_name()));
}

}  // namespace ndc::library
