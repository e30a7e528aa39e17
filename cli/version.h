#pragma once

#include <string>

namespace ndc::cli {

/// What --version prints: ndc's version, those of its libraries, and the instruction set in use.
std::string version_text();

}  // namespace ndc::cli
