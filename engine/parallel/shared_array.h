#pragma once

#include "engine/storage/stored_array.h"

// Collective allocation of a StoredArray. For local work, both ways equal StoredArray::allocate().

namespace ndc::parallel {

/// Each process fills a copy of its own. Either all copies spill or none does.
void allocate_replicated(StoredArray& array, AllocatorPtr allocator = nullptr);

/// The processes fill one array between them, each element once, and can read it after publish().
/// A large one is kept in a file that they share.
void allocate_shared(StoredArray& array, AllocatorPtr allocator = nullptr);

/// After this collective call, each process sees what any has written.
void publish(StoredArray& array);

/// Whether allocate_shared() would now choose a file.
bool would_share_a_file(const StoredArray& array);

/// If so, only the root rank may write to it again, and publish() must follow.
bool is_in_shared_file(const StoredArray& array);

/// Gives each process a copy in memory instead of the shared file, if all have room.
void leave_shared_file(StoredArray& array);

}  // namespace ndc::parallel
