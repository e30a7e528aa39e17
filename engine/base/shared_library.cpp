#include "engine/base/shared_library.h"

#include <dlfcn.h>

#include <filesystem>

#include "engine/base/error.h"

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
    : file_name_(file_name),
      handle_(
          dlopen(place_of(file_name).c_str(), shares_symbols ? RTLD_NOW | RTLD_GLOBAL : RTLD_LAZY)),
      failure_(handle_ != nullptr ? "" : dlerror()) {}

void* SharedLibrary::required_symbol(const char* name, std::string_view purpose) const {
  if (void* const found = symbol(name)) return found;
  throw Error("{} need the library {}: {}", purpose, file_name_,
              failure_.empty() ? formatted("it lacks {}", name) : failure_);
}

void* SharedLibrary::symbol(const char* name) const {
  return handle_ != nullptr ? dlsym(handle_, name) : nullptr;
}

}  // namespace ndc
