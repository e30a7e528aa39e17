#include "engine/storage/budget.h"

#include <algorithm>
#include <optional>

namespace ndc {
namespace {

std::optional<Budget> current_budget;

}  // namespace

const Budget& budget() {
  if (!current_budget) set_budget(default_settings());
  return *current_budget;
}

void set_budget(const Settings& settings) {
  current_budget = {settings.memory, settings.threads,
                    std::max(settings.threads, settings.remote_threads), settings.tile_bytes,
                    settings.scratch_folder};
}

}  // namespace ndc
