#pragma once

#include <memory>
#include <string>

#include "engine/core/buffer.h"
#include "engine/core/file_array.h"

namespace ndc {

/// An array that ndc holds itself, in C order: in memory while the budget allows, otherwise in a
/// spill file. It is filled as a Sink, once, and then read as a Source.
class StoredArray final : public Source, public Sink {
 public:
  /// Takes no storage until allocate(), so that a plan can name a result before it runs. With
  /// `in_memory_for` it never spills, and that is what a refusal blames.
  explicit StoredArray(const ArrayType& type, std::string name = "memory",
                       std::string_view in_memory_for = {});

  /// An array that is allocated, and stays in memory whatever the budget.
  static std::shared_ptr<StoredArray> in_memory(const ArrayType& type);

  /// With an allocator it never spills.
  void allocate(AllocatorPtr allocator = nullptr);

  /// In place of allocate(): what is written goes to `sink`, and cannot be read.
  void send_to(Sink& sink) { elsewhere_ = &sink; }
  /// Whether allocate() would now choose a file.
  bool would_spill() const;

  /// Null unless the array is allocated in memory.
  std::byte* data() const { return memory_.data(); }

  void read(const Region& region, std::byte* out) const override;
  void write(const Region& region, const std::byte* data) override;
  std::byte* place_for(const Region& region) override;
  const std::byte* resident() const override { return data(); }
  bool is_held() const override { return true; }
  std::string describe() const override { return name_; }

 private:
  std::string name_;
  std::string_view in_memory_for_;
  Buffer memory_;
  Sink* elsewhere_ = nullptr;  ///< What takes the elements, if not the memory.
  std::unique_ptr<FileSink> spill_sink_;
  std::unique_ptr<FileSource> spill_source_;
};

}  // namespace ndc
