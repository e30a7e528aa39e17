#pragma once

#include "engine/storage/io_scheduler.h"

namespace ndc::parallel {

/// Gives io/ the threads and ranks of the scheduler.
const IoScheduler& parallel_io();

}  // namespace ndc::parallel
