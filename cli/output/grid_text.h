#pragma once

#include "cli/options.h"
#include "io/formats/csv/cells.h"

namespace ndc::cli {

/// Cells with tabs between them, and a newline.
std::string tabbed_line(const io::Row& row);

/// Columns in line: numbers to the right, and text to the left. Each row ends with a newline.
std::string aligned_lines(const std::vector<io::Row>& rows);

/// Rows in any format but JSON.
std::string grid_text(const std::vector<io::Row>& rows, PrintFormat format);

}  // namespace ndc::cli
