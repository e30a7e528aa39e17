#include "engine/base/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>
#include <thread>
#include <vector>

namespace ndc {
namespace {

/// The folders of this process's cgroup and of its ancestors, whose limits all apply: those of
/// version 2, and those of version 1 for `controller`.
std::vector<std::string> cgroup_folders(const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    const bool listed = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!controllers.empty() && !listed) continue;
    const std::string root = "/sys/fs/cgroup" + (listed ? "/" + controller : "");
    for (; path.size() > 1; path.erase(path.rfind('/'))) folders.push_back(root + path);
    folders.push_back(root);
  }
  return folders;
}

}  // namespace

int usable_processors() {
  cpu_set_t allowed;
  Index count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : static_cast<int>(std::thread::hardware_concurrency());
  for (const std::string& folder : cgroup_folders("cpu")) {
    Index quota = 0;
    Index period = 0;
    const bool limited = std::ifstream(folder + "/cpu.max") >> quota >> period ||
                         (std::ifstream(folder + "/cpu.cfs_quota_us") >> quota &&
                          std::ifstream(folder + "/cpu.cfs_period_us") >> period);
    if (limited && quota > 0 && period > 0) count = std::min(count, ceil_div(quota, period));
  }
  return static_cast<int>(std::max<Index>(count, 1));
}

Index available_memory() {
  Index bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::ifstream meminfo("/proc/meminfo");
  std::string key;
  for (Index kibibytes = 0; meminfo >> key >> kibibytes;) {
    if (key == "MemAvailable:") {
      bytes = kibibytes * 1024;
      break;
    }
    meminfo.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  for (const std::string& folder : cgroup_folders("memory")) {
    for (const char* file : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
      if (Index limit = 0; std::ifstream(folder + file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit cap{}; getrlimit(resource, &cap) == 0)
      bytes = static_cast<Index>(std::min<rlim_t>(bytes, cap.rlim_cur));
  }
  return bytes;
}

std::string_view environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace ndc
