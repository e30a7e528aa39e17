#include "engine/ops/sleef_library.h"

#include "engine/base/error.h"
#include "engine/base/shared_library.h"

namespace ndc::ops {

void* sleef_symbol(const char* name) {
  static const SharedLibrary library("libsleef.so.3");
  void* const symbol = library.symbol(name);
  if (symbol == nullptr)
    throw Error("cannot load {} from libsleef.so.3", name)
        .hint("install SLEEF (on Debian, libsleef3)");
  return symbol;
}

}  // namespace ndc::ops
