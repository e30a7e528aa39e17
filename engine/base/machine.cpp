#include "engine/base/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "engine/base/text.h"

namespace ndc {
namespace {

/// The start of one of the kernel's files, or nothing if it cannot be read. A stream would first
/// set up the C++ locales, which takes a twentieth of the shortest runs.
std::string kernel_text(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  std::array<char, 4096> bytes;
  const ssize_t count = read(descriptor, bytes.data(), bytes.size());
  close(descriptor);
  return {bytes.data(), bytes.data() + std::max<ssize_t>(count, 0)};
}

/// Nothing if the text has no such word, or the word is no number, as "max" is not.
std::optional<Index> number_in(std::string_view text, std::size_t place = 0) {
  std::vector<std::string_view> words = split_text(text.substr(0, text.find('\n')));
  std::erase(words, "");
  return place < words.size() ? whole_text_as<Index>(words[place]) : std::nullopt;
}

/// Where a version of cgroups keeps its limits.
struct CgroupFiles {
  std::string_view memory_limits;  ///< With spaces between them.
  std::string_view quota;
  std::string_view period;
  std::size_t place_of_period;
};
constexpr CgroupFiles version_1{"/memory.limit_in_bytes", "/cpu.cfs_quota_us", "/cpu.cfs_period_us",
                                0};
constexpr CgroupFiles version_2{"/memory.max /memory.high", "/cpu.max", "/cpu.max", 1};

struct Cgroup {
  CgroupFiles files = version_2;
  std::vector<std::string> folders;  ///< Its own and its ancestors', whose limits all apply.
};

/// A controller that is in a hierarchy of version 1 is not in that of version 2.
Cgroup cgroup_for(const std::string& controller, std::string_view memberships,
                  const std::string& mount) {
  const auto below = [](const std::string& root, std::string_view path, const CgroupFiles& files) {
    Cgroup cgroup{files, {root}};
    for (; path.size() > 1; path = path.substr(0, path.rfind('/')))
      cgroup.folders.push_back(root + std::string(path));
    return cgroup;
  };
  Cgroup unified;
  for (std::string_view line : split_text(memberships, "\n")) {
    line.remove_prefix(line.find(':') + 1);
    const std::string_view controllers = line.substr(0, line.find(':'));
    const std::string_view path = line.substr(line.find(':') + 1);
    if (!path.starts_with('/')) continue;
    if (controllers.empty()) unified = below(mount, path, version_2);
    if (std::ranges::count(split_text(controllers, ","), controller) > 0)
      return below(formatted("{}/{}", mount, controller), path, version_1);
  }
  return unified;
}

int usable_processors(const Cgroup& cgroup) {
  cpu_set_t allowed;
  Index count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : static_cast<int>(std::thread::hardware_concurrency());
  const auto [files, folders] = cgroup;
  for (const std::string& folder : folders) {
    const Index quota = number_in(kernel_text(folder + std::string(files.quota))).value_or(0);
    if (quota <= 0) continue;
    const Index period =
        number_in(kernel_text(folder + std::string(files.period)), files.place_of_period)
            .value_or(0);
    if (period > 0) count = std::min(count, ceil_div(quota, period));
  }
  return static_cast<int>(std::max<Index>(count, 1));
}

Index available_memory(const Cgroup& cgroup, const std::string& meminfo) {
  const std::optional<Index> kibibytes = number_in(
      std::string_view(meminfo).substr(std::min(meminfo.find("MemAvailable:"), meminfo.size())), 1);
  Index bytes = kibibytes ? *kibibytes * kibibyte : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const auto [files, folders] = cgroup;
  for (const std::string& folder : folders) {
    for (const std::string_view name : split_text(files.memory_limits))
      bytes = std::min(bytes, number_in(kernel_text(folder + std::string(name))).value_or(bytes));
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit cap{}; getrlimit(resource, &cap) == 0)
      bytes = static_cast<Index>(std::min<rlim_t>(bytes, cap.rlim_cur));
  }
  return bytes;
}

}  // namespace

MachineLimits machine_limits(const std::string& root) {
  const std::string memberships = kernel_text(root + "/proc/self/cgroup");
  const std::string mount = root + "/sys/fs/cgroup";
  return {usable_processors(cgroup_for("cpu", memberships, mount)),
          available_memory(cgroup_for("memory", memberships, mount),
                           kernel_text(root + "/proc/meminfo"))};
}

std::string_view environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace ndc
