#include "cli/plots/figure_layout.h"

#include "cli/plots/font.h"

namespace ndc::cli {
namespace {

using Anchor = Drawing::Text::Anchor;

Index widest_label(const std::vector<Tick>& ticks, Index size) {
  Index widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label, size));
  return widest;
}

}  // namespace

FigureLayout::FigureLayout(const Picture& picture, const Axis& x, const Axis& y, Index width,
                           Index height, Index em, Index inset)
    : picture_(picture), x_(x), y_(y), em_(em), area_{0, 0, width, height} {
  // Bars stand on the frame.
  const Index below = picture.kind == Picture::Kind::histogram ? 0 : inset;
  frame_ = {0, 0, width + 2 * inset, height + inset + below};
  const Strings title = wrapped_lines(picture.title(), title_size(), frame_.width + 4 * em);
  const Strings x_label = wrapped_lines(picture.x.label, em, frame_.width + 4 * em);
  const Strings y_label = wrapped_lines(picture.y.label, em, frame_.height);
  x_ticks_ = horizontal_ticks();
  y_ticks_ = vertical_ticks(y, height);

  // A label at either end of x reaches past the frame.
  const auto overhang = [&](bool is_first) {
    return x_ticks_.empty()
               ? 0
               : text_width((is_first ? x_ticks_.front() : x_ticks_.back()).label, em) / 2;
  };
  frame_.left = em + std::max(std::ssize(y_label) * line_height(em) +
                                  (y_label.empty() ? 0 : em / 2) + tick_room(y_ticks_),
                              overhang(true));
  frame_.top = em + std::ssize(title) * line_height(title_size()) + (title.empty() ? 0 : em / 3);
  area_.left = frame_.left + inset;
  area_.top = frame_.top + inset;
  const Index below_ticks = frame_.bottom() + tick_length() + line_height(em) + em / 2;
  drawing_.width =
      std::max(frame_.right() + 2 * em,
               x_ticks_.empty() ? 0 : column_of(x_ticks_.back().value) + overhang(false)) +
      em / 2;
  drawing_.height = below_ticks + std::ssize(x_label) * line_height(em) + em / 2;

  const Index middle = frame_.left + frame_.width / 2;
  add_lines(title, title_size(), middle, em * 2 / 3, false);
  add_lines(x_label, em, middle, below_ticks, false);
  add_lines(y_label, em, em * 2 / 3, frame_.top + frame_.height / 2, true);
}

std::vector<Tick> FigureLayout::vertical_ticks(const Axis& axis, Index height) const {
  return axis.ticks(height / (axis.categories ? line_height(em_) : 3 * em_));
}

std::vector<Tick> FigureLayout::horizontal_ticks() const {
  const Index pitch =
      widest_label(x_.ticks(10), em_) + (x_.categories || x_.calendar ? 1 : 2) * em_;
  std::vector<Tick> ticks;
  std::optional<Index> free_from;
  for (const Tick& tick :
       x_.ticks(area_.width / (x_.categories ? pitch : std::max(pitch, 5 * em_)))) {
    const Index half = text_width(tick.label, em_) / 2;
    if (free_from && column_of(tick.value) - half < *free_from) continue;
    free_from = column_of(tick.value) + half + em_ / 2;
    ticks.push_back(tick);
  }
  return ticks;
}

Index FigureLayout::tick_room(const std::vector<Tick>& ticks) const {
  return 2 * tick_length() + widest_label(ticks, em_);
}

Index FigureLayout::column_of(double x) const { return area_.left + x_.part(x, area_.width); }

Index FigureLayout::row_of(double y) const {
  const Index part = y_.part(y, area_.height);
  return picture_.y_increases ? area_.bottom() - 1 - part : area_.top + part;
}

void FigureLayout::add_lines(const Strings& lines, Index size, Index left, Index top,
                             bool is_vertical) {
  Index offset = size;
  for (const std::string& line : lines) {
    add(Drawing::Text{line, left + (is_vertical ? offset : 0), top + (is_vertical ? 0 : offset),
                      size, Anchor::middle, is_vertical});
    offset += line_height(size);
  }
}

void FigureLayout::add_outline(const Rectangle& inside) {
  const Index rule = rule_width();
  for (const Index row : {inside.top - rule, inside.bottom()})
    add(Drawing::Fill{{inside.left - rule, row, inside.width + 2 * rule, rule}, Drawing::ink});
  for (const Index column : {inside.left - rule, inside.right()})
    add(Drawing::Fill{{column, inside.top, rule, inside.height}, Drawing::ink});
}

void FigureLayout::add_vertical_ticks(const Axis& axis, const std::vector<Tick>& ticks,
                                      Index column, int side,
                                      const std::function<Index(double)>& row_at) {
  const auto mark = [&](double value, Index length) {
    add(Drawing::Fill{{side < 0 ? column - length : column, row_at(value), length, rule_width()},
                      Drawing::ink});
  };
  for (const double value : axis.minor_ticks()) mark(value, tick_length() * 2 / 3);
  for (const Tick& tick : ticks) {
    mark(tick.value, tick_length() + rule_width());
    add(Drawing::Text{tick.label, column + 2 * tick_length() * side,
                      row_at(tick.value) + em_ * 2 / 5, em_,
                      side < 0 ? Anchor::end : Anchor::start});
  }
}

void FigureLayout::add_horizontal_ticks() {
  const auto mark = [&](double value, Index length) {
    add(Drawing::Fill{{column_of(value), frame_.bottom(), rule_width(), length}, Drawing::ink});
  };
  for (const double value : x_.minor_ticks()) mark(value, tick_length() * 2 / 3);
  for (const Tick& tick : x_ticks_) {
    mark(tick.value, tick_length() + rule_width());
    add_lines({tick.label}, em_, column_of(tick.value), frame_.bottom() + tick_length() * 3 / 2,
              false);
  }
}

void FigureLayout::add_grid() {
  constexpr Rgb faint{232, 232, 232};
  for (const Tick& tick : x_ticks_)
    add(Drawing::Fill{{column_of(tick.value), frame_.top, rule_width(), frame_.height}, faint});
  for (const Tick& tick : y_ticks_)
    add(Drawing::Fill{{frame_.left, row_of(tick.value), frame_.width, rule_width()}, faint});
}

void FigureLayout::add_key(const Key& key, Index left, Index top, Index size) {
  add(Drawing::Fill{{left, top + size / 5, size * 6 / 7, size * 6 / 7}, key.colour});
  add(Drawing::Text{key.name, left + line_height(size), top + size, size});
  drawing_.width =
      std::max(drawing_.width, left + line_height(size) + text_width(key.name, size) + em_);
}

void FigureLayout::add_legend(const std::vector<Key>& keys) {
  const Index left = frame_.right() + em_;
  Index top = frame_.top;
  for (const std::string& line : wrapped_lines(picture_.colour.label, em_, 12 * em_)) {
    add(Drawing::Text{line, left, top + em_, em_});
    drawing_.width = std::max(drawing_.width, left + text_width(line, em_) + em_);
    top += line_height(em_);
  }
  for (const Key& key : keys) add_key(key, left, std::exchange(top, top + line_height(em_)), em_);
  drawing_.height = std::max(drawing_.height, top + em_);
}

void FigureLayout::add_colour_bar(const Axis& scale, const library::Colormap& colormap) {
  const Rectangle bar{frame_.right() + em_ * 3 / 2, frame_.top, em_ * 3 / 2, frame_.height};
  const Bitmap colours(bar.width, bar.height);
  for (Index row = 0; row < bar.height; ++row) {
    std::fill_n(&colours.at(0, row), bar.width,
                colormap(1 - (static_cast<double>(row) + 0.5) / static_cast<double>(bar.height)));
  }
  add(Drawing::Image{bar.left, bar.top, colours});
  add_outline(bar);
  const std::vector<Tick> ticks = vertical_ticks(scale, bar.height);
  add_vertical_ticks(scale, ticks, bar.right(), 1, [&](double value) {
    return bar.bottom() - 1 - scale.part(value, bar.height);
  });
  const Strings label = wrapped_lines(picture_.colour.label, em_, bar.height);
  const Index left = bar.right() + tick_room(ticks) + em_ / 2;
  add_lines(label, em_, left, bar.top + bar.height / 2, true);
  drawing_.width =
      std::max(drawing_.width, left + std::ssize(label) * line_height(em_) + em_ * 2 / 3);
}

void FigureLayout::add_note(const std::string& text, std::optional<Rgb> colour) {
  const Index size = em_ * 7 / 8;
  const Index top = drawing_.height - em_ / 2;
  if (colour) {
    add_key({*colour, text}, frame_.left, top, size);
  } else {
    add(Drawing::Text{text, frame_.left, top + size, size});
  }
  drawing_.height += line_height(size);
}

Drawing FigureLayout::finish() {
  add_outline(frame_);
  add_horizontal_ticks();
  add_vertical_ticks(y_, y_ticks_, frame_.left, -1, [this](double value) { return row_of(value); });
  return std::move(drawing_);
}

}  // namespace ndc::cli
