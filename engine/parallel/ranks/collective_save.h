#pragma once

#include "engine/storage/io_scheduler.h"

namespace ndc::parallel {

/// Only the root rank runs the format's writer. Whenever that asks an item to compute something,
/// the root broadcasts the request, and all ranks compute it.
void save_collectively(const IoScheduler::Save& save);

}  // namespace ndc::parallel
