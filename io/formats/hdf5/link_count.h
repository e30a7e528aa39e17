#pragma once

#include "io/formats/hdf5/library.h"

namespace ndc::io::hdf5 {

/// Leaves an open object with a count of one link, so that closing it does not delete it.
///
/// The library cancels a deletion only when the count rises from 0. But a header of version 2
/// cannot store 0, and comes back with 1 whenever the cache has dropped it meanwhile, as it does
/// after some 50,000 chunks. So the count is first taken all the way down.
inline void set_count_to_one_link(hid_t object, const std::string& action) {
  for (unsigned count = basic_info(object, action).rc; count > 0; --count)
    check(H5Odecr_refcount(object), action);
  check(H5Oincr_refcount(object), action);
}

}  // namespace ndc::io::hdf5
