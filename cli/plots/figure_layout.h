#pragma once

#include "cli/plots/axis.h"
#include "cli/plots/drawing.h"
#include "engine/interpreter/values/picture.h"
#include "engine/storage/text_source.h"

namespace ndc::cli {

/// Lays out what surrounds a picture's data: axes, labels, the title, and a legend or a colour bar.
/// The drawing grows to fit them, so the data keeps its size.
class FigureLayout {
 public:
  struct Key {
    Rgb colour;
    std::string name;
  };

  /// For data of that size. `em` is the size of text, and `inset` the space within the frame.
  FigureLayout(const Picture& picture, const Axis& x, const Axis& y, Index width, Index height,
               Index em, Index inset);

  /// Where the data goes.
  const Rectangle& area() const { return area_; }

  template <class Shape>
  void add(Shape shape) {
    drawing_.shapes.emplace_back(std::move(shape));
  }

  void add_grid();
  void add_legend(const std::vector<Key>& keys);
  void add_colour_bar(const Axis& scale, const library::Colormap& colormap);

  /// A line of small text at the bottom, which may explain a colour.
  void add_note(const std::string& text, std::optional<Rgb> colour = {});

  /// Adds the frame and the axes on top of the data.
  Drawing finish();

 private:
  Index line_height(Index size) const { return size * 13 / 10; }
  Index title_size() const { return em_ * 5 / 4; }
  Index tick_length() const { return em_ / 3; }
  Index rule_width() const { return std::max<Index>(em_ / 12, 1); }

  std::vector<Tick> vertical_ticks(const Axis& axis, Index height) const;
  /// Those of x whose labels do not touch.
  std::vector<Tick> horizontal_ticks() const;
  /// The room that ticks need beside a vertical rule.
  Index tick_room(const std::vector<Tick>& ticks) const;

  Index column_of(double x) const;
  Index row_of(double y) const;

  void add_outline(const Rectangle& inside);
  /// Centred lines of text, from `top` down, or from `left` across if they are vertical.
  void add_lines(const Strings& lines, Index size, Index left, Index top, bool is_vertical);
  /// The ticks of a vertical rule at `column`, on its left for a `side` of -1 and else its right.
  void add_vertical_ticks(const Axis& axis, const std::vector<Tick>& ticks, Index column, int side,
                          const std::function<Index(double)>& row_at);
  void add_horizontal_ticks();
  void add_key(const Key& key, Index left, Index top, Index size);

  const Picture& picture_;
  Axis x_;
  Axis y_;
  Index em_;
  Rectangle area_{};
  Rectangle frame_{};
  std::vector<Tick> x_ticks_;
  std::vector<Tick> y_ticks_;
  Drawing drawing_;
};

}  // namespace ndc::cli
