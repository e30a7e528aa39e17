#pragma once

#include <cstddef>

/// Sorts unsigned keys of 2, 4 or 8 bytes. The number changes whenever the signature does.
extern "C" void ndc_sort_keys_1(void* keys, std::size_t count, std::size_t key_bytes);
