#pragma once

#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/kinds/named.h"

namespace ndc::interpreter {

/// A call whose axes are those of one array, the subject, as the plain function must get it.
class NamedCall {
 public:
  NamedCall(const Request& request, Value subject);

  const NamedAxes& axes() const { return axes_; }
  int ndim() const { return static_cast<int>(axes_.size()); }

  /// Gives axes their numbers, lines other arrays up with the subject, and drops all names.
  Request::Replace preparing() const {
    return [this](const Argument& argument) {
      return with_span(argument.span, [&] { return prepared(argument); });
    };
  }

  Value run() const { return request_.with(preparing(), added_); }

  /// For Method::take: the same call on the positions along the axis, which gives its indices.
  Value run_on_vector(const NodePtr& vector) const;

  /// The axes that the call works along.
  Axes chosen_axes() const;

  /// Without names, and transposed if it has the subject's in another order.
  Value in_subjects_order(const Value& value) const;

 private:
  Value prepared(const Argument& argument) const;

  const Request& request_;
  const Arguments& given_;
  Value subject_;
  NamedAxes axes_;
  std::vector<Argument> added_;  ///< The axis, where another argument's name implies it.
};

}  // namespace ndc::interpreter
