#pragma once

namespace ndc::ops {

/// A function of SLEEF. Debian has only a shared library, and loading that takes a sixth of the
/// shortest runs, so it waits for the first call of this. Throws if either is missing.
void* sleef_symbol(const char* name);

}  // namespace ndc::ops
