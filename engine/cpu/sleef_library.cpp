#include "engine/cpu/sleef_library.h"

#include <dlfcn.h>

#include "engine/core/error.h"

namespace ndc {

void* sleef_symbol(const char* name) {
  static void* const library = dlopen("libsleef.so.3", RTLD_LAZY);
  void* const symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr)
    throw Error("cannot load {} from libsleef.so.3", name)
        .hint("install SLEEF (on Debian, libsleef3)");
  return symbol;
}

}  // namespace ndc
