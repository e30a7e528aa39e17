#include "engine/backends/jit/compiled_program.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "engine/base/profile.h"

namespace ndc::jit {
namespace {

struct CacheEntry {
  double work = 0;  ///< What the block kernels have done for lack of the code.
  bool was_generated = false;
  std::shared_ptr<const MachineCode> code = nullptr;
};

/// A script that keeps making new programs starts the cache again.
constexpr std::size_t most_programs = 1024;

/// Compiling takes about as long as the block kernels lose on so many elements, and then on so many
/// more operations.
constexpr double elements_to_repay = 4e4;
constexpr double operations_to_repay = 3e6;

InstructionSet instruction_set_for(const Program& program) {
  const InstructionSetChoice& sets = chosen_instruction_sets();
  return program.inner_loop_count() > 0 ? sets.heavy : sets.light;
}

}  // namespace

bool is_enabled(const Settings& settings) {
  return settings.jit != Settings::Jit::never &&
         chosen_instruction_sets().light != InstructionSet::baseline;
}

CompiledProgram::CompiledProgram(Program program, double whole_work, const Settings& settings)
    : program_(std::move(program)),
      key_(program_.key()),
      set_(instruction_set_for(program_)),
      whole_work_(whole_work),
      least_work_(settings.jit == Settings::Jit::always
                      ? 0
                      : elements_to_repay +
                            operations_to_repay / static_cast<double>(program_.steps().size())) {}

std::shared_ptr<const MachineCode> CompiledProgram::code_for(const std::vector<bool>& is_uniform,
                                                             double work) const {
  static std::mutex mutex;
  static std::unordered_map<std::string, CacheEntry> cache;
  std::string key = key_;
  key.append(is_uniform.begin(), is_uniform.end());

  const std::lock_guard lock(mutex);
  if (cache.size() == most_programs) cache.clear();
  CacheEntry& entry = cache[std::move(key)];
  entry.work += work;
  if (!entry.was_generated && std::max(entry.work, whole_work_) >= least_work_) {
    entry.code = MachineCode::generate(program_, is_uniform, set_);
    entry.was_generated = true;
    if (entry.code) count_event(Event::loop_compiled);
  }
  return entry.code;
}

}  // namespace ndc::jit
