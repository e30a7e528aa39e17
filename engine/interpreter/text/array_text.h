#pragma once

#include <functional>

#include "engine/graph/node.h"
#include "engine/ops/number_text.h"

namespace ndc::interpreter {

/// Takes the next piece of some text.
using Emit = std::function<void(std::string_view)>;

/// Gives the text of one element.
using ElementText = std::function<std::string(DType, const std::byte*)>;

/// Calls `visit` with the text of every element in C order, streaming. `starting` is the number of
/// trailing axes on which the element comes first: 0 inside a row, 1 at the start of one.
void visit_elements(const NodePtr& array, const ElementText& element_text,
                    const std::function<void(std::string_view text, int starting)>& visit);

/// Writes all the elements of an array that has some, as nested lists on one line.
void write_nested(const NodePtr& array, const ElementText& element_text, const Emit& emit);

/// The corners of a large array, or all of a small one. Only they are computed.
class Excerpt {
 public:
  /// The defaults are NumPy's.
  struct Limits {
    Index most_in_full = 1000;
    Index edge = 3;  ///< The items that are shown at each end of an axis.
  };

  Excerpt(const NodePtr& array, const ElementText& element_text)
      : Excerpt(array, element_text, Limits()) {}
  Excerpt(const NodePtr& array, const ElementText& element_text, const Limits& limits);

  /// In C order. A layout may pad them.
  std::vector<std::string>& cells() { return cells_; }

  struct Layout {
    /// With it, each row starts a line and wraps; without, all is on one line.
    std::optional<Index> line_width = {};
    std::string_view separator = ",";
    std::string_view prefix = {};  ///< Later lines are indented past it.
  };

  /// Nested brackets with `...` for what is left out.
  std::string bracketed(const Layout& layout) const;

 private:
  void append(std::string& text, int axis, std::size_t& next_cell, const Layout& layout) const;

  Shape shape_;                             ///< Of what is shown.
  std::vector<std::optional<Index>> gaps_;  ///< For each axis, the items before its `...`.
  std::vector<std::string> cells_;
};

}  // namespace ndc::interpreter
