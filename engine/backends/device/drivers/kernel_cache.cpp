#include "engine/backends/device/drivers/kernel_cache.h"

#include <sys/stat.h>
#include <unistd.h>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "engine/base/error.h"
#include "engine/base/machine.h"
#include "engine/base/temporary_files.h"

namespace ndc::device {
namespace {

/// The cache is direct-mapped, which bounds it without any pruning.
constexpr std::size_t cache_slots = 16384;

std::string hash_text(std::string_view bytes) {
  return formatted("{:016x}", std::hash<std::string_view>()(bytes));
}

/// Empty if the user has none.
std::filesystem::path cache_folder() {
  const std::filesystem::path cache = environment_variable("XDG_CACHE_HOME");
  const std::filesystem::path home = environment_variable("HOME");
  // The XDG specification says to ignore a relative path.
  return cache.is_absolute() ? cache / "ndc/kernels"
         : home.empty()      ? home
                             : home / ".cache/ndc/kernels";
}

/// An entry is its key, the hash of the binary, and the binary. Empty if there is no such entry.
std::string read_entry(const std::string& path, const std::string& key) {
  constexpr std::size_t hash_size = 16;
  // Another user's code must not run, even if the folder was left open to them.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || status.st_uid != geteuid()) return {};
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string entry = content.str();
  if (!entry.starts_with(key) || entry.size() < key.size() + hash_size) return {};
  const std::string binary = entry.substr(key.size() + hash_size);
  return entry.substr(key.size(), hash_size) == hash_text(binary) ? binary : "";
}

/// Readers see the old content or all of the new. False if it could not be written.
bool replace_file(const std::filesystem::path& path, const std::string& content) {
  std::error_code failure;
  std::filesystem::create_directories(path.parent_path(), failure);
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) return false;
  register_temporary_file(draft.c_str());
  const bool is_written = write(descriptor, content.data(), content.size()) == std::ssize(content);
  const bool is_done =
      close(descriptor) == 0 && is_written && rename(draft.c_str(), path.c_str()) == 0;
  if (!is_done) unlink(draft.c_str());
  unregister_temporary_file(draft.c_str());
  return is_done;
}

}  // namespace

Handle cached_kernel(Driver& driver, const DeviceInfo& info, const std::string& source) {
  if (const std::filesystem::path dump = environment_variable("NDC_DUMP_KERNELS");
      !dump.empty() && !replace_file(dump / (hash_text(source) + ".c"), source))
    throw os_error("write a kernel to", dump.string());
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return driver.compile(source).kernel;
  const std::string key =
      formatted("{}\n{}\n{}\n{}", info.model, info.compiler, source.size(), source);
  const std::filesystem::path path =
      folder / std::to_string(std::hash<std::string>()(key) % cache_slots);
  const std::string binary = read_entry(path, key);
  if (const Handle kernel = binary.empty() ? 0 : driver.load(binary); kernel != 0) return kernel;
  const Driver::Compiled compiled = driver.compile(source);
  replace_file(path, key + hash_text(compiled.binary) + compiled.binary);
  return compiled.kernel;
}

}  // namespace ndc::device
