#include "io/png/picture_file.h"

#include <png.h>

#include "engine/core/buffer.h"
#include "io/replacement.h"

namespace ndc {

void write_png(const Replacement& replacement, const Item& item, const StoreOptions& /*options*/) {
  const Item::Numbers& numbers = item.numbers.value();
  const Buffer pixels(numbers.type.nbytes());
  std::byte* next = pixels.data();
  emit_numbers(numbers, [&](std::string_view bytes) {
    next = std::copy_n(reinterpret_cast<const std::byte*>(bytes.data()), bytes.size(), next);
  });

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = numbers.type.shape[0];
  image.width = numbers.type.shape[1];
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  const Buffer encoded(static_cast<Index>(size));
  if (png_image_write_to_memory(&image, encoded.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
    throw Error("cannot write {}: {}", replacement.draft()->name(), std::string(image.message));
  replacement.draft()->write_at(0, {encoded.data(), size});
}

}  // namespace ndc
