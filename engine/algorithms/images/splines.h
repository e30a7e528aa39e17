#pragma once

#include "engine/algorithms/stencil/boundary.h"
#include "engine/graph/node.h"

// Interpolation of real arrays by B-splines. Results are float64.

namespace ndc::algorithms {

inline constexpr int highest_spline_order = 5;

struct Spline {
  int order = 3;
  Boundary boundary = Boundary::constant;
  /// Whether the array goes on as the boundary says. If not, it ends at its outermost elements:
  /// `fill` lies right beyond them, or the last is taken to be the first.
  bool extends_grid = false;
  double fill = 0;

  /// How its coefficients go on.
  Boundary extension() const { return extends_grid ? boundary : Boundary::mirror; }
};

/// The coefficients with which the spline passes through the elements along one axis. Each line
/// must fit in memory.
NodePtr spline_coefficients(const NodePtr& array, int axis, const Spline& spline);

/// The spline with these coefficients along `axes`, at float64 `coordinates` that broadcast
/// together. There is one for each axis; on the others they are positions. `are_local` says that
/// neighbouring points lie near one another, so that the coefficients can stream.
NodePtr spline_values(const NodePtr& coefficients, const Axes& axes,
                      std::vector<NodePtr> coordinates, const Spline& spline, bool are_local);

}  // namespace ndc::algorithms
