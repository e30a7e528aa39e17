#include "engine/backends/device/drivers/cuda_toolkit.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "engine/base/machine.h"

namespace ndc::device {

VendorLibrary toolkit_library(std::string_view name, int major) {
  std::vector<std::string> folders{""};
  for (const auto& [variable, below] :
       {std::pair("CUDA_PATH", "lib64"), std::pair("CONDA_PREFIX", "lib")}) {
    if (const std::string_view root = environment_variable(variable); !root.empty())
      folders.push_back(formatted("{}/{}/", root, below));
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  std::vector<std::string> files;
  for (int version = std::max(major, 11); version >= 11; --version) {
    // All of NVRTC 11 from 11.2 on has that one name.
    const std::string_view minor = version == 11 && name == "nvrtc" ? ".2" : "";
    for (const std::string& folder : folders)
      files.push_back(formatted("{}lib{}.so.{}{}", folder, name, version, minor));
  }
  return VendorLibrary(files);
}

std::string nvrtc_version(const VendorLibrary& nvrtc) {
  int major = 0;
  int minor = 0;
  nvrtc.call("nvrtcVersion", &major, &minor);
  return formatted("{}.{}", major, minor);
}

bool nvrtc_supports(const VendorLibrary& nvrtc, int capability) {
  int count = 0;
  nvrtc.call("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> capabilities(count);
  nvrtc.call("nvrtcGetSupportedArchs", capabilities.data());
  return std::ranges::count(capabilities, capability) > 0;
}

std::string compile_with_nvrtc(const VendorLibrary& nvrtc, const std::string& source,
                               int capability) {
  // NVRTC opens this by its bare name, which outside the system's folders finds only a loaded one.
  const SharedLibrary builtins(
      std::filesystem::path(nvrtc.file())
          .replace_filename("libnvrtc-builtins.so." + nvrtc_version(nvrtc)));
  void* program = nullptr;
  const auto check = [&](const char* name, auto... arguments) {
    if (const int status = nvrtc.call(name, arguments...); status != 0)
      throw device_failure(name, nvrtc.call<const char*>("nvrtcGetErrorString", status));
  };
  const auto bytes_from = [&](const std::string& name) {
    std::size_t size = 0;
    check((name + "Size").c_str(), program, &size);
    std::string bytes(size, '\0');
    check(name.c_str(), program, bytes.data());
    return bytes;
  };
  check("nvrtcCreateProgram", &program, source.c_str(), "kernel.cu", 0, none, none);
  const std::shared_ptr<void*> owner(&program,
                                     [&](void** made) { nvrtc.call("nvrtcDestroyProgram", made); });
  const std::string architecture = formatted("--gpu-architecture=sm_{}", capability);
  // By default it keeps subnormals, and rounds quotients and square roots correctly.
  const std::array options{architecture.c_str(), "--fmad=false", "--std=c++17", "-w"};
  if (nvrtc.call("nvrtcCompileProgram", program, int{options.size()}, options.data()) != 0)
    throw device_failure("NVRTC", trimmed_c_text(bytes_from("nvrtcGetProgramLog")));
  return bytes_from("nvrtcGetCUBIN");
}

}  // namespace ndc::device
