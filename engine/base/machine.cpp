#include "engine/base/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace ndc {
namespace {

struct Cgroup {
  bool is_version_1 = false;
  std::vector<std::string> folders;  ///< Its own and its ancestors', whose limits all apply.
};

/// A controller that is in a hierarchy of version 1 is not in that of version 2.
Cgroup cgroup_for(const std::string& controller) {
  static const std::string text =
      (std::ostringstream() << std::ifstream("/proc/self/cgroup").rdbuf()).str();
  Cgroup cgroup;
  std::istringstream memberships(text);
  for (std::string id, controllers, path;
       !cgroup.is_version_1 && std::getline(memberships, id, ':') &&
       std::getline(memberships, controllers, ':') && std::getline(memberships, path);) {
    const bool listed = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!controllers.empty() && !listed) continue;
    cgroup = {listed, {}};
    const std::string root = "/sys/fs/cgroup" + (listed ? "/" + controller : "");
    for (; path.size() > 1; path.erase(path.rfind('/'))) cgroup.folders.push_back(root + path);
    cgroup.folders.push_back(root);
  }
  return cgroup;
}

}  // namespace

int usable_processors() {
  cpu_set_t allowed;
  Index count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : static_cast<int>(std::thread::hardware_concurrency());
  const Cgroup cgroup = cgroup_for("cpu");
  for (const std::string& folder : cgroup.folders) {
    Index quota = 0;
    Index period = 0;
    if (!cgroup.is_version_1)
      std::ifstream(folder + "/cpu.max") >> quota >> period;
    else if (std::ifstream(folder + "/cpu.cfs_quota_us") >> quota && quota > 0)
      std::ifstream(folder + "/cpu.cfs_period_us") >> period;
    if (quota > 0 && period > 0) count = std::min(count, ceil_div(quota, period));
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
  const auto obey = [&](const std::string& file) {
    if (Index limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  };
  const Cgroup cgroup = cgroup_for("memory");
  for (const std::string& folder : cgroup.folders) {
    obey(folder + (cgroup.is_version_1 ? "/memory.limit_in_bytes" : "/memory.max"));
    if (!cgroup.is_version_1) obey(folder + "/memory.high");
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
