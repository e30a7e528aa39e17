#pragma once

#include <string>
#include <string_view>

#include "engine/base/index.h"

namespace ndc {

/// How evaluation is carried out.
struct Settings {
  /// Neither of these two changes any bit of a result.
  int threads = 1;
  Index memory = 0;

  /// How many threads there may be while an input is remote, when each mostly waits for a request.
  int remote_threads = 16;

  /// Elements that pass through a block program at a time.
  Index block_elements = 1024;

  /// What the operands of one tile should add up to. This fixes the order in which reductions
  /// merge, so it never follows the budget or the machine.
  Index tile_bytes = 512 * kibibyte;

  /// When loops are compiled to machine code, which changes no result.
  enum class Jit : std::uint8_t { never, when_it_pays, always };
  Jit jit = Jit::when_it_pays;

  /// For what does not fit in memory. If it is empty, a process uses $TMPDIR, and the ranks of a
  /// job share the working folder.
  std::string scratch_folder = {};

  /// As --device takes it. Empty for the processor.
  std::string device = {};
  /// If not 0, the most of the device's memory to use.
  Index device_memory = 0;

  /// Computing what depends on a file's elements, or is large, throws an Error that needs_data.
  bool headers_only = false;
};

/// From the machine's processors and memory, and from NDC_BLOCK, NDC_TILE, NDC_JIT, NDC_DEVICE and
/// NDC_DEVICE_MEMORY.
Settings default_settings();

/// Takes what --device does.
void set_device(Settings& settings, std::string_view name);

/// Reads `4096`, `256M`, `1.5GiB` and the like. Units are powers of 1024.
Index parse_byte_size(std::string_view text);

}  // namespace ndc
