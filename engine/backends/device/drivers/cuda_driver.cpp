#include <array>
#include <optional>

#include "engine/backends/device/drivers/cuda_toolkit.h"
#include "engine/backends/device/drivers/driver.h"

namespace ndc::device {
namespace {

const VendorLibrary& libcuda() {
  static const VendorLibrary library({"libcuda.so.1"});
  return library;
}

void check_cuda(const char* call, int status) {
  if (status == 0) return;
  const char* reason = nullptr;
  libcuda().call("cuGetErrorString", status, &reason);
  throw device_failure(call, reason != nullptr ? reason : "an unknown error");
}

void cuda(const char* name, auto... arguments) {
  check_cuda(name, libcuda().call(name, arguments...));
}

/// Like 13000 for 13.0.
int cuda_version() {
  int version = 0;
  cuda("cuDriverGetVersion", &version);
  return version;
}

const VendorLibrary& libnvrtc() {
  static const VendorLibrary library = toolkit_library("nvrtc", cuda_version() / 1000);
  return library;
}

int cuda_device(int number) {
  int device = 0;
  cuda("cuDeviceGet", &device, number);
  return device;
}

int compute_capability(int device) {
  constexpr int major_attribute = 75;
  int major = 0;
  int minor = 0;
  cuda("cuDeviceGetAttribute", &major, major_attribute, device);
  cuda("cuDeviceGetAttribute", &minor, major_attribute + 1, device);
  return 10 * major + minor;
}

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int device) : capability_(compute_capability(device)) {
    constexpr unsigned non_blocking = 1;
    cuda("cuDevicePrimaryCtxRetain", &context_, device);
    in_context("cuStreamCreate", &copies_, non_blocking);
    in_context("cuStreamCreate", &kernels_, non_blocking);
  }

  std::byte* allocate(Index size, Index /*alignment*/) override {
    std::byte* data = nullptr;
    in_context("cuMemAllocHost_v2", &data, size);
    return data;
  }
  void release(std::byte* data, Index /*size*/) override { try_in_context("cuMemFreeHost", data); }

  std::optional<Index> free_memory() override {
    Index free = 0;
    Index total = 0;
    in_context("cuMemGetInfo_v2", &free, &total);
    return free;
  }

  Handle allocate_on_device(Index bytes) override {
    constexpr int out_of_memory = 2;
    Handle memory = 0;
    const int status = try_in_context("cuMemAlloc_v2", &memory, bytes);
    if (status == out_of_memory) return 0;
    check_cuda("cuMemAlloc", status);
    return memory;
  }
  void release_on_device(Handle memory) override { in_context("cuMemFree_v2", memory); }

  Compiled compile(const std::string& source) override {
    Compiled compiled{0, compile_with_nvrtc(libnvrtc(), source, capability_)};
    check_cuda("cuModuleLoadData", load_into(compiled.kernel, compiled.binary));
    return compiled;
  }

  Handle load(const std::string& binary) override {
    Handle kernel = 0;
    return load_into(kernel, binary) == 0 ? kernel : 0;
  }

  Fence upload(Handle memory, Index offset, std::span<const std::byte> data,
               Fences after) override {
    return enqueue(copies_, after, [&] {
      cuda("cuMemcpyHtoDAsync_v2", memory + offset, data.data(), data.size(), copies_);
    });
  }

  Fence download(Handle memory, Index offset, std::span<std::byte> data, Fences after) override {
    return enqueue(copies_, after, [&] {
      cuda("cuMemcpyDtoHAsync_v2", data.data(), memory + offset, data.size(), copies_);
    });
  }

  Fence launch(Handle kernel, Index groups, std::span<std::uint64_t> arguments,
               Fences after) override {
    std::vector<void*> places;
    for (std::uint64_t& argument : arguments) places.push_back(&argument);
    return enqueue(kernels_, after, [&] {
      cuda("cuLaunchKernel", kernel, static_cast<unsigned>(groups), 1, 1, group_size, 1, 1, 0,
           kernels_, places.data(), none);
    });
  }

  void wait(const Fence& event) override { in_context("cuEventSynchronize", event.get()); }

  bool has_blas() override {
    if (!libcublas_) libcublas_ = toolkit_library("cublas", cuda_version() / 1000);
    return libcublas_->is_loaded();
  }

  Fence multiply(const MatrixProducts& products, Fences after) override {
    return enqueue(kernels_, after, [&] {
      if (blas_ == nullptr) {
        cublas("cublasCreate_v2", &blas_);
        cublas("cublasSetStream_v2", blas_, kernels_);
      }
      constexpr int default_math = 0;
      constexpr int tf32_tensor_op_math = 3;
      cublas("cublasSetMathMode", blas_,
             products.is_for_float16 ? tf32_tensor_op_math : default_math);
      products.dtype == DType::float32 ? multiply_as<float>("cublasSgemmStridedBatched", products)
                                       : multiply_as<double>("cublasDgemmStridedBatched", products);
    });
  }

 private:
  /// The context is a property of the calling thread.
  int try_in_context(const char* name, auto... arguments) const {
    libcuda().call("cuCtxSetCurrent", context_);
    return libcuda().call(name, arguments...);
  }
  void in_context(const char* name, auto... arguments) const {
    check_cuda(name, try_in_context(name, arguments...));
  }

  int load_into(Handle& kernel, const std::string& binary) const {
    void* module = nullptr;
    const int status = try_in_context("cuModuleLoadData", &module, binary.data());
    return status != 0 ? status : try_in_context("cuModuleGetFunction", &kernel, module, "run");
  }

  Fence enqueue(void* stream, Fences after, const auto& work) const {
    constexpr unsigned without_timing = 2;
    void* made = nullptr;
    in_context("cuEventCreate", &made, without_timing);
    Fence end(made, [this](void* event) { try_in_context("cuEventDestroy_v2", event); });
    for (const Fence& event : after) cuda("cuStreamWaitEvent", stream, event.get(), 0);
    work();
    cuda("cuEventRecord", made, stream);
    return end;
  }

  void cublas(const char* name, auto... arguments) const {
    if (const int status = libcublas_->call(name, arguments...); status != 0)
      throw device_failure(name, formatted("cuBLAS status {}", status));
  }

  /// cuBLAS has columns dense, so it is asked for the transpose: right.T @ left.T.
  template <class T>
  void multiply_as(const char* name, const MatrixProducts& products) const {
    using Matrices = MatrixProducts::Matrices;
    const auto start = [](const Matrices& of) { return of.memory + of.offset * sizeof(T); };
    const auto is_transposed = [](const Matrices& of) { return of.column_stride != 1 ? 1 : 0; };
    const auto leading = [](const Matrices& of) {
      return static_cast<int>(std::max(of.row_stride, of.column_stride));
    };
    const auto& [dtype, count, rows, depth, columns, left, right, result, adds, is_for_float16] =
        products;
    const T one = 1;
    const T kept = adds ? 1 : 0;
    cublas(name, blas_, is_transposed(right), is_transposed(left), static_cast<int>(columns),
           static_cast<int>(rows), static_cast<int>(depth), &one, start(right), leading(right),
           right.stride, start(left), leading(left), left.stride, &kept, start(result),
           leading(result), result.stride, static_cast<int>(count));
  }

  int capability_;
  void* context_ = nullptr;
  void* copies_ = nullptr;
  void* kernels_ = nullptr;
  std::optional<VendorLibrary> libcublas_;
  void* blas_ = nullptr;
};

std::vector<DeviceInfo> cuda_devices() {
  if (!libcuda().is_loaded()) {
    throw Error("there is no CUDA driver")
        .hint("install NVIDIA's driver, which has libcuda.so.1, and NVRTC from the CUDA toolkit");
  }
  try {
    cuda("cuInit", 0);
  } catch (Error& error) {
    throw error.hint(
        "install an NVIDIA driver with which nvidia-smi works, and see that "
        "CUDA_VISIBLE_DEVICES hides no GPU");
  }
  int count = 0;
  cuda("cuDeviceGetCount", &count);
  std::vector<DeviceInfo> devices(count);
  for (int number = 0; number < count; ++number) {
    DeviceInfo& info = devices[number];
    const int device = cuda_device(number);
    std::array<char, 256> model{};
    cuda("cuDeviceGetName", model.data(), int{model.size()}, device);
    cuda("cuDeviceTotalMem_v2", &info.memory, device);
    info.model = model.data();
    info.largest_allocation = info.memory;
    info.most_arguments = 512;
    if (!libnvrtc().is_loaded()) {
      info.defect = formatted(
          "it needs NVRTC: install the CUDA toolkit or conda-forge's cuda-nvrtc, up to version {}",
          cuda_version() / 1000);
      continue;
    }
    const int capability = compute_capability(device);
    info.compiler = formatted("NVRTC {} for sm_{}", nvrtc_version(libnvrtc()), capability);
    if (!nvrtc_supports(libnvrtc(), capability))
      info.defect =
          formatted("there is no {}: install a version that supports the GPU", info.compiler);
  }
  return devices;
}

std::shared_ptr<Driver> open_cuda(int number) {
  return std::make_shared<CudaDriver>(cuda_device(number));
}

}  // namespace

constinit const Platform cuda_platform{"cuda", cuda_devices, open_cuda};

}  // namespace ndc::device
