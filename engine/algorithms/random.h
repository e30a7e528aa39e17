#pragma once

#include "engine/graph/node.h"
#include "engine/ops/random_seed.h"

namespace ndc::algorithms {

// Each element comes from the Philox function of its flat position and the seed, so any tile can be
// made alone.

/// float64, from 0 up to but not including 1.
NodePtr random_fractions(const Shape& shape, RandomSeed seed);

/// float64, with mean 0 and standard deviation 1.
NodePtr random_normals(const Shape& shape, RandomSeed seed);

/// float64, with mean 1.
NodePtr random_exponentials(const Shape& shape, RandomSeed seed);

/// uint64, from 0 to `most` included. `most` is uint64 too, and broadcasts to the shape.
NodePtr random_offsets(const Shape& shape, const NodePtr& most, RandomSeed seed);

// The parameters of these are float64, in range, and broadcast to the shape.
NodePtr random_poisson_counts(const Shape& shape, const NodePtr& mean, RandomSeed seed);
NodePtr random_binomial_counts(const Shape& shape, const NodePtr& trials, const NodePtr& chance,
                               RandomSeed seed);
NodePtr random_gammas(const Shape& shape, const NodePtr& order, const NodePtr& scale,
                      RandomSeed seed);

/// 0 to count - 1, as int64, in a random order.
NodePtr random_permutation(Index count, RandomSeed seed);

}  // namespace ndc::algorithms
