#pragma once

#include "engine/interpreter/kinds/named.h"
#include "engine/interpreter/kinds/probes.h"

namespace ndc {

/// A call whose axes are those of one array, the subject, as the plain function must get it.
class NamedCall {
 public:
  NamedCall(const Request& request, Value subject);

  const NamedAxes& axes() const { return axes_; }
  int ndim() const { return static_cast<int>(axes_.size()); }

  /// Gives axes their numbers, lines other arrays up with the subject, and drops all names.
  Prepare preparing() const {
    return [this](const Argument& argument) {
      return with_span(argument.span, [&] { return prepared(argument); });
    };
  }

  Value run() const { return request_.with(preparing(), added_); }

  /// The same call with a 1-D array in place of the subject.
  Value run_on_vector(const NodePtr& vector) const;

  /// What `axis` or `axes` means.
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

}  // namespace ndc
