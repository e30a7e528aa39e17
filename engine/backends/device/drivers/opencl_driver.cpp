#include <map>

#include <array>
#include <csignal>

#include "engine/backends/device/drivers/driver.h"
#include "engine/backends/device/drivers/vendor_library.h"

namespace ndc::device {
namespace {

/// The constants of OpenCL 1.2, under their own names in lower case.
namespace cl {
constexpr int mem_object_allocation_failure = -4;
constexpr int out_of_resources = -5;
constexpr int out_of_host_memory = -6;
constexpr std::uint64_t device_type_gpu = 4;
constexpr std::uint64_t device_type_all = 0xFFFFFFFF;
constexpr unsigned device_type = 0x1000;
constexpr unsigned device_max_work_group_size = 0x1004;
constexpr unsigned device_address_bits = 0x100D;
constexpr unsigned device_max_mem_alloc_size = 0x1010;
constexpr unsigned device_max_parameter_size = 0x1017;
constexpr unsigned device_single_fp_config = 0x101B;
constexpr unsigned device_global_mem_size = 0x101F;
constexpr unsigned device_name = 0x102B;
constexpr unsigned driver_version = 0x102D;
constexpr unsigned device_version = 0x102F;
constexpr unsigned device_double_fp_config = 0x1032;
constexpr unsigned device_host_unified_memory = 0x1035;
constexpr Index fp_denorm = 1;
constexpr Index fp_correctly_rounded_divide_sqrt = 128;
constexpr std::uint64_t mem_read_write = 1;
constexpr std::uint64_t mem_alloc_host_ptr = 16;
constexpr std::uint64_t map_read_and_write = 3;
constexpr std::uint64_t migrate_mem_object_content_undefined = 2;
constexpr unsigned program_binary_sizes = 0x1165;
constexpr unsigned program_binaries = 0x1166;
constexpr unsigned program_build_log = 0x1183;
}  // namespace cl

/// Puts the program's signal handlers back. A driver's LLVM installs its own, which drop some
/// signals.
class KeptSignalActions {
 public:
  KeptSignalActions() {
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &actions_[signal]);
  }
  ~KeptSignalActions() {
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &actions_[signal], nullptr);
  }
  KeptSignalActions(const KeptSignalActions&) = delete;
  KeptSignalActions& operator=(const KeptSignalActions&) = delete;

 private:
  std::array<struct sigaction, NSIG> actions_{};
};

const VendorLibrary& libopencl() {
  static const VendorLibrary library({"libOpenCL.so.1"});
  return library;
}

void check_opencl(const char* call, int status) {
  if (status != 0) throw device_failure(call, formatted("OpenCL error {}", status));
}

void opencl(const char* name, auto... arguments) {
  check_opencl(name, libopencl().call(name, arguments...));
}

/// For a call that returns what it made, and has its status last.
void* opencl_object(const char* name, auto... arguments) {
  int status = 0;
  void* const made = libopencl().call<void*>(name, arguments..., &status);
  check_opencl(name, status);
  return made;
}

/// For a call whose last parameters are the room, the text and its size.
std::string opencl_text(const char* name, auto... arguments) {
  std::size_t size = 0;
  opencl(name, arguments..., size, none, &size);
  std::string text(size, '\0');
  opencl(name, arguments..., size, text.data(), none);
  return trimmed_c_text(text);
}

/// For a call whose last parameters are the room, the list and its length. A failure lists nothing.
std::vector<void*> opencl_list(const char* name, auto... arguments) {
  unsigned count = 0;
  if (libopencl().call(name, arguments..., count, none, &count) != 0 || count == 0) return {};
  std::vector<void*> list(count);
  opencl(name, arguments..., count, list.data(), none);
  return list;
}

std::vector<void*> opencl_device_ids() {
  const KeptSignalActions kept;
  std::vector<void*> all;
  if (!libopencl().is_loaded()) return all;
  for (void* const platform : opencl_list("clGetPlatformIDs"))
    for (void* const device : opencl_list("clGetDeviceIDs", platform, cl::device_type_all))
      all.push_back(device);
  return all;
}

class OpenclDriver final : public Driver {
 public:
  explicit OpenclDriver(void* device)
      : device_(device),
        context_(opencl_object("clCreateContext", none, 1, &device_, none, none)),
        copies_(opencl_object("clCreateCommandQueue", context_, device_, std::uint64_t{0})),
        kernels_(opencl_object("clCreateCommandQueue", context_, device_, std::uint64_t{0})) {}

  std::byte* allocate(Index size, Index /*alignment*/) override {
    void* const buffer =
        opencl_object("clCreateBuffer", context_, cl::mem_alloc_host_ptr, size, none);
    auto* const data = static_cast<std::byte*>(opencl_object("clEnqueueMapBuffer", copies_, buffer,
                                                             1, cl::map_read_and_write, Index{0},
                                                             size, 0, none, none));
    pinned_[data] = buffer;
    return data;
  }

  void release(std::byte* data, Index /*size*/) override {
    void* const buffer = pinned_.extract(data).mapped();
    libopencl().call("clEnqueueUnmapMemObject", copies_, buffer, data, 0, none, none);
    libopencl().call("clFinish", copies_);
    libopencl().call("clReleaseMemObject", buffer);
  }

  Handle allocate_on_device(Index bytes) override {
    int status = 0;
    const auto memory = libopencl().call<Handle>("clCreateBuffer", context_, cl::mem_read_write,
                                                 bytes, none, &status);
    // A driver may otherwise put off allocating, and fail in the middle of a batch.
    if (status == 0) {
      status = libopencl().call("clEnqueueMigrateMemObjects", copies_, 1, &memory,
                                cl::migrate_mem_object_content_undefined, 0, none, none);
    }
    if (status == 0) status = libopencl().call("clFinish", copies_);
    if (status == 0) return memory;
    if (memory != 0) release_on_device(memory);
    if (status != cl::mem_object_allocation_failure && status != cl::out_of_resources &&
        status != cl::out_of_host_memory)
      check_opencl("clCreateBuffer", status);
    return 0;
  }
  void release_on_device(Handle memory) override { opencl("clReleaseMemObject", memory); }

  Compiled compile(const std::string& source) override {
    const KeptSignalActions kept;
    const char* text = source.c_str();
    void* const program = opencl_object("clCreateProgramWithSource", context_, 1, &text, none);
    const Handle kernel = build(program);
    if (kernel == 0) {
      throw device_failure("clBuildProgram", opencl_text("clGetProgramBuildInfo", program, device_,
                                                         cl::program_build_log));
    }
    std::size_t size = 0;
    opencl("clGetProgramInfo", program, cl::program_binary_sizes, sizeof size, &size, none);
    std::string binary(size, '\0');
    char* place = binary.data();
    opencl("clGetProgramInfo", program, cl::program_binaries, sizeof(char*), &place, none);
    return {kernel, std::move(binary)};
  }

  Handle load(const std::string& binary) override {
    const char* bytes = binary.data();
    const std::size_t size = binary.size();
    int status = 0;
    void* const program = libopencl().call<void*>("clCreateProgramWithBinary", context_, 1,
                                                  &device_, &size, &bytes, none, &status);
    return status == 0 ? build(program) : 0;
  }

  Fence upload(Handle memory, Index offset, std::span<const std::byte> data,
               Fences after) override {
    return enqueue("clEnqueueWriteBuffer", copies_, after, memory, 0, offset, data.size(),
                   data.data());
  }

  Fence download(Handle memory, Index offset, std::span<std::byte> data, Fences after) override {
    return enqueue("clEnqueueReadBuffer", copies_, after, memory, 0, offset, data.size(),
                   data.data());
  }

  Fence launch(Handle kernel, Index groups, std::span<std::uint64_t> arguments,
               Fences after) override {
    for (unsigned number = 0; number < arguments.size(); ++number)
      opencl("clSetKernelArg", kernel, number, sizeof(std::uint64_t), &arguments[number]);
    const Index in_group = group_size;
    const Index threads = groups * group_size;
    return enqueue("clEnqueueNDRangeKernel", kernels_, after, kernel, 1, none, &threads, &in_group);
  }

  void wait(const Fence& event) override {
    void* const awaited = event.get();
    opencl("clWaitForEvents", 1, &awaited);
  }

 private:
  /// 0 if the program does not build.
  Handle build(void* program) {
    constexpr const char* options = "-w -cl-fp32-correctly-rounded-divide-sqrt";
    if (libopencl().call("clBuildProgram", program, 1, &device_, options, none, none) != 0)
      return 0;
    return reinterpret_cast<Handle>(opencl_object("clCreateKernel", program, "run"));
  }

  static Fence enqueue(const char* name, void* queue, Fences after, auto... arguments) {
    std::vector<void*> awaited;
    for (const Fence& event : after) awaited.push_back(event.get());
    void* made = nullptr;
    opencl(name, queue, arguments..., static_cast<unsigned>(awaited.size()),
           awaited.empty() ? nullptr : awaited.data(), &made);
    Fence end(made, [](void* event) { libopencl().call("clReleaseEvent", event); });
    // The other queue may wait only for what has been flushed.
    opencl("clFlush", queue);
    return end;
  }

  void* device_;
  void* context_;
  void* copies_;
  void* kernels_;
  std::map<std::byte*, void*> pinned_;
};

DeviceInfo describe_opencl_device(void* device) {
  const auto text = [&](unsigned what) { return opencl_text("clGetDeviceInfo", device, what); };
  // Some are of 4 bytes, and the hosts that ndc runs on are little-endian.
  const auto number = [&](unsigned what) {
    Index value = 0;
    libopencl().call("clGetDeviceInfo", device, what, sizeof value, &value, none);
    return value;
  };
  constexpr Index ieee = cl::fp_denorm | cl::fp_correctly_rounded_divide_sqrt;
  return {.model = text(cl::device_name),
          .compiler = formatted("{}, {}", text(cl::device_version), text(cl::driver_version)),
          .memory = number(cl::device_global_mem_size),
          .largest_allocation = number(cl::device_max_mem_alloc_size),
          .most_arguments = std::min<Index>(number(cl::device_max_parameter_size) / 8, 512),
          .is_gpu = (number(cl::device_type) & cl::device_type_gpu) != 0,
          .shares_host_memory = number(cl::device_host_unified_memory) != 0,
          .defect = number(cl::device_double_fp_config) == 0 ? "it has no float64"
                    : (number(cl::device_single_fp_config) & ieee) != ieee
                        ? "its float32 arithmetic does not follow IEEE 754"
                    : number(cl::device_max_work_group_size) < group_size ||
                            number(cl::device_address_bits) != 64
                        ? "its work groups or its addresses are too small"
                        : ""};
}

std::vector<DeviceInfo> opencl_devices() {
  std::vector<DeviceInfo> devices;
  for (void* const device : opencl_device_ids()) devices.push_back(describe_opencl_device(device));
  if (!devices.empty()) return devices;
  throw Error("there is no OpenCL device")
      .hint(
          "install your GPU's OpenCL driver, such as intel-opencl-icd, nvidia-opencl-icd or "
          "AMD's ROCm; pocl-opencl-icd runs on the processor");
}

std::shared_ptr<Driver> open_opencl(int number) {
  return std::make_shared<OpenclDriver>(opencl_device_ids().at(number));
}

}  // namespace

constinit const Platform opencl_platform{"opencl", opencl_devices, open_opencl};

}  // namespace ndc::device
