#pragma once

#include <memory>
#include <string>

#include "engine/storage/buffer.h"
#include "engine/storage/file_array.h"

namespace ndc {

class SharedFile;
class SharedSink;

/// An array that ndc holds itself, in C order: in memory while the budget allows, otherwise in a
/// spill file. It is filled as a Sink, once, and then read as a Source.
class StoredArray final : public Source, public Sink {
 public:
  /// Takes no storage until allocate(), so that a plan can name a result before it runs. With
  /// `in_memory_for` it never spills, and that is what a refusal blames.
  explicit StoredArray(const ArrayType& type, std::string name = "memory",
                       std::string_view in_memory_for = {});
  ~StoredArray() override;
  StoredArray(const StoredArray&) = delete;
  StoredArray& operator=(const StoredArray&) = delete;

  /// An array that is allocated, and stays in memory whatever the budget.
  static std::shared_ptr<StoredArray> in_memory(const ArrayType& type);

  /// With an allocator it never spills.
  void allocate(AllocatorPtr allocator = nullptr);

  /// As allocate(), where ranks that are in step each fill their own copy: it spills on all or
  /// none.
  void allocate_alike(AllocatorPtr allocator = nullptr);

  /// As allocate(), where they fill one array between them, each element once. It can be read after
  /// publish(). A large one lies in a file that all share.
  void allocate_shared(AllocatorPtr allocator = nullptr);
  /// All ranks call this in step, and then see what any has written.
  void publish();
  /// Whether it is between the two.
  bool is_open_to_ranks() const { return is_open_to_ranks_; }
  /// If so, only the first rank may write to it again, and must then publish().
  bool is_in_shared_file() const { return shared_file_ != nullptr; }

  /// Gives each rank a copy of its own instead, if all have room. They must be in step.
  void leave_shared_file();

  /// In place of allocate(): what is written goes to `sink`, and cannot be read.
  void send_to(Sink& sink) { elsewhere_ = &sink; }
  /// Whether allocate() would now choose a file.
  bool would_spill() const;
  /// The same for allocate_shared().
  bool would_share_a_file() const;

  /// Null unless the array is allocated in memory.
  std::byte* data() const { return memory_.data(); }

  void read(const Region& region, std::byte* out) const override;
  void write(const Region& region, const std::byte* data) override;
  std::byte* place_for(const Region& region) override;
  const std::byte* resident() const override { return data(); }
  bool is_materialized() const override { return true; }
  std::string describe() const override { return name_; }

 private:
  bool may_spill() const;
  void allocate(bool spills, AllocatorPtr allocator);

  std::string name_;
  std::string_view in_memory_for_;
  Buffer memory_;
  Sink* elsewhere_ = nullptr;  ///< What takes the elements, if not the memory.
  std::unique_ptr<FileSink> spill_sink_;
  std::unique_ptr<FileSource> spill_source_;
  std::unique_ptr<SharedFile> shared_file_;
  std::unique_ptr<SharedSink> shared_sink_;
  bool is_open_to_ranks_ = false;
};

}  // namespace ndc
