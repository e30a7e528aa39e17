#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "engine/base/machine.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

MachineLimits limits_with(std::map<std::string, std::string> files) {
  const TemporaryFolder folder;
  files["proc/meminfo"] = "MemTotal:  90000 kB\nMemFree:      10 kB\nMemAvailable:   50000 kB\n";
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = folder / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }
  return machine_limits(folder / "");
}

TEST_CASE("without limits, the memory is what the kernel calls available") {
  const MachineLimits free = limits_with({});
  CHECK(free.memory == 50'000 * kibibyte);
  const MachineLimits unlimited = limits_with({{"proc/self/cgroup", "0::/job\n"},
                                               {"sys/fs/cgroup/job/cpu.max", "max 100000\n"},
                                               {"sys/fs/cgroup/job/memory.max", "max\n"}});
  CHECK(unlimited.memory == free.memory);
  CHECK(unlimited.processors == free.processors);
}

TEST_CASE("the tightest limit of a cgroup and its ancestors applies") {
  const MachineLimits limits = limits_with({{"proc/self/cgroup", "0::/job/step:1\n"},
                                            {"sys/fs/cgroup/job/cpu.max", "50000 100000\n"},
                                            {"sys/fs/cgroup/job/memory.high", "3000000\n"},
                                            {"sys/fs/cgroup/job/step:1/memory.max", "4000000\n"}});
  CHECK(limits.processors == 1);
  CHECK(limits.memory == 3'000'000);
}

TEST_CASE("a controller in a hierarchy of version 1 is read there") {
  const MachineLimits limits =
      limits_with({{"proc/self/cgroup", "0::/\n5:memory:/job\n2:cpu,cpuacct:/job\n"},
                   {"sys/fs/cgroup/memory.max", "1000\n"},
                   {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "2000000\n"},
                   {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                   {"sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "100000\n"},
                   {"sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n"}});
  CHECK(limits.processors == 1);
  CHECK(limits.memory == 2'000'000);
}

}  // namespace
}  // namespace ndc::testing
