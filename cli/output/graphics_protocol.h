#pragma once

#include <optional>

#include "engine/base/index.h"

namespace ndc::cli {

enum class GraphicsProtocol : std::uint8_t { kitty, sixel };

struct TerminalGraphics {
  GraphicsProtocol protocol;
  Index cell_width;  ///< In pixels.
  Index cell_height;
};

/// What the terminal that is standard output can draw, by NDC_GRAPHICS, by its name, or else by
/// its answer to one query. That waits for a second at most, and leaves typed text unread.
std::optional<TerminalGraphics> terminal_graphics();

}  // namespace ndc::cli
