#include "engine/base/shared_library.h"

#include <dlfcn.h>

#include <filesystem>

namespace ndc {
namespace {

std::string place_of(const std::string& file_name) {
  namespace fs = std::filesystem;
  std::error_code failure;
  const fs::path home = fs::read_symlink("/proc/self/exe", failure).parent_path();
  if (failure) return file_name;
  for (const fs::path& own : {home / file_name, home / NDC_LIBRARY_FOLDER / file_name}) {
    if (fs::exists(own, failure)) return own;
  }
  return file_name;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& file_name, bool shares_symbols)
    : handle_(
          dlopen(place_of(file_name).c_str(), shares_symbols ? RTLD_NOW | RTLD_GLOBAL : RTLD_LAZY)),
      failure_(handle_ != nullptr ? "" : dlerror()) {}

void* SharedLibrary::symbol(const char* name) const {
  return handle_ != nullptr ? dlsym(handle_, name) : nullptr;
}

}  // namespace ndc
