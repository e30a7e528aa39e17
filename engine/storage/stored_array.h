#pragma once

#include <memory>
#include <string>

#include "engine/storage/buffer.h"
#include "engine/storage/file_array.h"

namespace ndc {

/// A materialised array in C order: in memory while the budget allows, otherwise in a spill file.
/// It is filled once as a Sink, and then read as a Source.
class StoredArray final : public Source, public Sink {
 public:
  /// Where the elements are kept if not in memory.
  class Backing : public Sink {
   public:
    virtual void read(const Region& region, std::byte* out) const = 0;

    /// Lets read() see what other processes have written.
    virtual void publish() {}
  };

  /// Takes no storage until it is allocated, so that a plan can name a result before it runs. With
  /// `in_memory_for` it never spills, and an error about the budget names that work.
  explicit StoredArray(const ArrayType& type, std::string name = "memory",
                       std::string_view in_memory_for = {});

  /// An array that is allocated, and stays in memory whatever the budget.
  static std::shared_ptr<StoredArray> in_memory(const ArrayType& type);

  /// Chooses between memory and a spill file. With an allocator it never spills.
  void allocate(AllocatorPtr allocator = nullptr);
  void allocate_in_memory(AllocatorPtr allocator = nullptr);
  void allocate_spill_file();
  void use_backing(std::unique_ptr<Backing> backing);

  /// In place of allocate(): what is written goes to `sink`, and cannot be read.
  void send_to(Sink& sink) { elsewhere_ = &sink; }
  bool is_sent_elsewhere() const { return elsewhere_ != nullptr && !backing_; }

  /// Reads the elements from the backing, and drops it.
  void move_to_memory();

  bool may_spill() const;
  /// Whether allocate() would now choose a file.
  bool would_spill() const;

  /// Null unless the array is allocated in memory.
  std::byte* data() const { return memory_.data(); }
  Backing* backing() const { return backing_.get(); }

  void set_shared(bool is_shared) { is_shared_ = is_shared; }
  bool is_shared() const override { return is_shared_; }

  void read(const Region& region, std::byte* out) const override;
  void write(const Region& region, const std::byte* data) override;
  std::optional<Box> place_for(const Region& region) override;
  const std::byte* resident() const override { return data(); }
  bool is_materialized() const override { return true; }
  const StoredArray* as_stored_array() const override { return this; }
  std::string describe() const override { return name_; }

 private:
  std::string name_;
  std::string_view in_memory_for_;
  Buffer memory_;
  std::unique_ptr<Backing> backing_;
  Sink* elsewhere_ = nullptr;  ///< What takes the elements, if not the memory.
  bool is_shared_ = false;
};

/// For elements that can only be decoded from their start. The first read materialises them all:
/// `fill` writes them to an array of `type` that is allocated.
SourcePtr materialized_on_first_read(const ArrayType& type, std::string address,
                                     std::function<void(StoredArray&)> fill);

}  // namespace ndc
