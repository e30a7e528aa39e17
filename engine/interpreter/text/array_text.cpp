#include "engine/interpreter/text/array_text.h"

#include "engine/base/text.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"

namespace ndc::interpreter {

void visit_elements(const NodePtr& array, const ElementText& element_text,
                    const std::function<void(std::string_view, int)>& visit) {
  const int ndim = array->ndim();
  Shape position(ndim);
  exec::for_each_element(array, [&](const std::byte* element) {
    int starting = 0;
    while (starting < ndim && position[ndim - 1 - starting] == 0) ++starting;
    visit(element_text(array->dtype(), element), starting);
    advance(position, array->shape());
  });
}

void write_nested(const NodePtr& array, const ElementText& element_text, const Emit& emit) {
  visit_elements(array, element_text, [&](std::string_view text, int starting) {
    if (starting < array->ndim()) emit(std::string(starting, ']') + ", ");
    emit(std::string(starting, '['));
    emit(text);
  });
  emit(std::string(array->ndim(), ']'));
}

Excerpt::Excerpt(const NodePtr& array, const ElementText& element_text, const Limits& limits)
    : gaps_(array->ndim()) {
  const auto [most_in_full, edge] = limits;
  constexpr Index most_shown = 4096;

  NodePtr shown = array;
  for (int axis = array->ndim() - 1; axis >= 0 && array->size() > most_in_full; --axis) {
    const Index length = array->shape()[axis];
    const Index inner = element_count({shown->shape().begin() + axis + 1, shown->shape().end()});
    if (inner * std::min(length, 2 * edge) > most_shown) {
      shown = subscript_axis(shown, axis, Slice{.stop = 1});
      if (length > 1) gaps_[axis] = 1;
    } else if (length > 2 * edge) {
      shown = concatenate({subscript_axis(shown, axis, Slice{.stop = edge}),
                           subscript_axis(shown, axis, Slice{.start = -edge})},
                          axis);
      gaps_[axis] = edge;
    }
  }
  shape_ = shown->shape();
  visit_elements(shown, element_text,
                 [this](std::string_view text, int /*starting*/) { cells_.emplace_back(text); });
}

std::string Excerpt::bracketed(const Layout& layout) const {
  std::string text(layout.prefix);
  if (cells_.empty()) return text + "[]";
  std::size_t next_cell = 0;
  append(text, 0, next_cell, layout);
  return text;
}

void Excerpt::append(std::string& text, int axis, std::size_t& next_cell,
                     const Layout& layout) const {
  const int axes_left = static_cast<int>(shape_.size()) - axis;
  if (axes_left == 0) {
    text += cells_[next_cell++];
    return;
  }
  const auto separate = [&](Index next_width) {
    text += layout.separator;
    int breaks = layout.line_width ? axes_left - 1 : 0;
    if (layout.line_width && breaks == 0) {
      const Index column = character_count(std::string_view(text).substr(text.rfind('\n') + 1));
      if (column + 1 + next_width + std::ssize(shape_) > *layout.line_width) breaks = 1;
    }
    if (breaks > 0) text.resize(trimmed_end(text, " ").size());
    text.append(breaks, '\n').append(breaks > 0 ? layout.prefix.size() + axis + 1 : 1, ' ');
  };
  text += '[';
  for (Index index = 0; index < shape_[axis]; ++index) {
    if (index > 0) separate(character_count(cells_[next_cell]));
    append(text, axis + 1, next_cell, layout);
    if (gaps_[axis] == index + 1) {
      separate(3);
      text += "...";
    }
  }
  text += ']';
}

}  // namespace ndc::interpreter
