#pragma once

#include "engine/plan/loop_nest.h"

namespace ndc::cpu {

/// The elements of a load, a constant or a loop index over a region of its loop. They are valid
/// while `frame` is. `earlier` is how many others have been fetched for this region.
ConstBox operand_box(const Instruction& instruction, const Region& region, std::size_t earlier,
                     ScratchFrame& frame);

}  // namespace ndc::cpu
