#pragma once

#include "engine/graph/node.h"

// A loop's steps over a large array, in which each element needs only its neighbours in the last
// step. Several become one node, which computes them together (step_source.h).

namespace ndc::exec {

/// Whether it is made only by ufuncs, views, joins and assignments, from arrays that are cheap to
/// read in any box.
bool may_start_stencil(const NodePtr& step);

/// Makes one node of `next` and of the step before it, which nothing else may use. False if `next`
/// needs more of that than a halo, or if the halos have added up to too much.
bool join_stencil_steps(const NodePtr& earlier, const NodePtr& next);

bool has_joined_steps(const Node& array);

/// Materialises the joined steps that the arrays would compute more than once, or that an earlier
/// plan has computed. Even a small part of those takes all the steps, on a wide halo.
void materialize_reused_steps_below(std::span<const NodePtr> arrays);

}  // namespace ndc::exec
