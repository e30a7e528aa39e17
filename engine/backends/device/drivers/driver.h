#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/storage/buffer.h"
#include "engine/types/dtype.h"

namespace ndc::device {

/// Device memory, or a kernel. It is never 0.
using Handle = std::uint64_t;

/// The end of a copy or of a kernel. A null one has passed.
using Fence = std::shared_ptr<void>;

/// Every kernel runs in groups of this many threads, as source/prelude.cl also says.
inline constexpr int group_size = 256;

struct DeviceInfo {
  std::string name = {};  ///< As --device takes it.
  std::string model = {};
  std::string compiler = {};  ///< Whatever else a compiled kernel depends on.
  Index memory = 0;
  Index largest_allocation = 0;
  Index most_arguments = 0;  ///< Of 8 bytes each.
  bool is_gpu = true;
  bool shares_host_memory = false;
  std::string defect = {};  ///< If not empty, why it cannot be used.
};

/// `count` products of matrices, (rows, depth) by (depth, columns). Each operand is dense along its
/// rows or its columns, and the result along its rows.
struct MatrixProducts {
  /// In elements.
  struct Matrices {
    Handle memory;
    Index offset;
    Index stride;
    Index row_stride;
    Index column_stride;
  };

  DType dtype;  ///< float32 or float64.
  Index count;
  Index rows;
  Index depth;
  Index columns;
  Matrices left;
  Matrices right;
  Matrices result;
  bool adds_to_result;
  /// The operands hold float16 values and the result will be rounded to float16, so a format with
  /// as few digits, such as TF32, may be used for the multiplications.
  bool is_for_float16;
};

/// One device, through its vendor's library. It has a queue for copies and one for kernels, which
/// run side by side; work starts once the fences that it is given have passed. As an Allocator it
/// gives pinned host memory. Any failure is an Error. One thread at a time may call it.
class Driver : public Allocator {
 public:
  using Fences = std::span<const Fence>;

  struct Compiled {
    Handle kernel;
    std::string binary;
  };

  /// Nothing if the driver cannot tell.
  virtual std::optional<Index> free_memory() { return std::nullopt; }
  /// 0 if there is no room.
  virtual Handle allocate_on_device(Index bytes) = 0;
  /// No queued work may use it.
  virtual void release_on_device(Handle memory) = 0;

  /// The source has one kernel, called `run`.
  virtual Compiled compile(const std::string& source) = 0;
  /// 0 if the binary is refused.
  virtual Handle load(const std::string& binary) = 0;

  /// `data` must last until the fence has passed.
  virtual Fence upload(Handle memory, Index offset, std::span<const std::byte> data,
                       Fences after) = 0;
  virtual Fence download(Handle memory, Index offset, std::span<std::byte> data, Fences after) = 0;
  virtual Fence launch(Handle kernel, Index groups, std::span<std::uint64_t> arguments,
                       Fences after) = 0;
  virtual void wait(const Fence& fence) = 0;

  /// Whether a library for multiply() is installed.
  virtual bool has_blas() { return false; }
  virtual Fence multiply(const MatrixProducts& /*products*/, Fences /*after*/) { return nullptr; }
};

/// A vendor's interface, which is loaded when it is first asked.
struct Platform {
  std::string_view name;
  /// Throws, saying what to install, if there is none.
  std::vector<DeviceInfo> (*devices)();
  std::shared_ptr<Driver> (*open)(int number);
};

extern const Platform cuda_platform;
extern const Platform opencl_platform;

}  // namespace ndc::device
