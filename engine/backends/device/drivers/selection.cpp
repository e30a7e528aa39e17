#include "engine/backends/device/drivers/selection.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "engine/base/error.h"

namespace ndc::device {
namespace {

constexpr std::array platforms{&cuda_platform, &opencl_platform};

std::vector<ChosenDevice> devices_of(const Platform& platform) {
  std::vector<ChosenDevice> devices;
  for (DeviceInfo& info : platform.devices()) {
    const int number = static_cast<int>(devices.size());
    info.name = formatted("{}:{}", platform.name, number);
    devices.push_back({&platform, number, std::move(info)});
  }
  return devices;
}

std::vector<ChosenDevice> all_devices() {
  std::vector<ChosenDevice> all;
  for (const Platform* platform : platforms) {
    try {
      std::ranges::move(devices_of(*platform), std::back_inserter(all));
    } catch (const Error&) {
      // The platform is not installed.
    }
  }
  return all;
}

ChosenDevice best_of(const std::vector<ChosenDevice>& devices) {
  return *std::ranges::max_element(devices, {}, [](const ChosenDevice& device) {
    const DeviceInfo& info = device.info;
    return std::tuple(info.defect.empty(), info.is_gpu, !info.shares_host_memory,
                      device.platform == &cuda_platform, info.memory);
  });
}

ChosenDevice best_device() {
  try {
    // No OpenCL driver would be better, and they take long to load.
    return choose_device("cuda");
  } catch (const Error&) {
    const std::vector<ChosenDevice> all = all_devices();
    if (!all.empty()) return best_of(all);
  }
  throw Error("there is no GPU")
      .hint("install NVIDIA's driver and NVRTC from the CUDA toolkit, or your GPU's OpenCL driver");
}

ChosenDevice named_device(std::string_view name) {
  const std::size_t colon = name.find(':');
  const auto* const platform = std::ranges::find(platforms, name.substr(0, colon), &Platform::name);
  const int number =
      colon == name.npos ? 0 : whole_text_as<int>(name.substr(colon + 1)).value_or(-1);
  if (platform == platforms.end() || number < 0) {
    throw Error("unknown device '{}'", name)
        .hint("the devices are cpu, gpu, cuda[:N] and opencl[:N]");
  }
  const std::vector<ChosenDevice> devices = devices_of(**platform);
  if (number >= std::ssize(devices))
    throw Error("there is no device {}", name).hint("ndc --version lists the devices");
  return colon == name.npos ? best_of(devices) : devices[number];
}

}  // namespace

ChosenDevice choose_device(std::string_view name) {
  ChosenDevice chosen = name == "gpu" ? best_device() : named_device(name);
  const DeviceInfo& info = chosen.info;
  if (info.defect.empty()) return chosen;
  throw Error("cannot use {} ({}): {}", info.name, info.model, info.defect);
}

std::vector<std::string> list_devices() {
  std::vector<std::string> lines;
  for (const ChosenDevice& device : all_devices()) {
    const DeviceInfo& info = device.info;
    lines.push_back(formatted("{}  {}, {}{}{}", info.name, info.model, byte_size_text(info.memory),
                              info.defect.empty() ? "" : "; not usable: ", info.defect));
  }
  return lines;
}

}  // namespace ndc::device
