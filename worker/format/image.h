/* A whole filter in local memory, byte for byte as Redis holds it. */
#ifndef BS_FORMAT_IMAGE_H
#define BS_FORMAT_IMAGE_H

#include "format/windows.h"

typedef struct bs_image bs_image;

/* Makes an empty filter. Copies layout. */
bs_image *bs_image_new(const bs_layout *layout, bs_error *err);
/* Accepts NULL. */
void bs_image_free(bs_image *image);

void bs_image_add(bs_image *image, const bs_hash *hashes, size_t count);
/* Sets found[i] to whether all the bits of hashes[i] are set. */
void bs_image_test(const bs_image *image, const bs_hash *hashes, size_t count, bool *found);

/* Returns one shard's bytes, header and trailer included. They are never empty. */
bs_bytes bs_image_shard(const bs_image *image, uint32_t shard);
/* Returns the bytes of a window, cut short at the end of the shard. */
bs_bytes bs_image_window(const bs_image *image, bs_window window);
/* Counts the set bits in these windows. */
uint64_t bs_image_count(const bs_image *image, const bs_windows *windows);
/* Overwrites part of a shard, to copy a live filter. Bytes past the shard's end are ignored. */
void bs_image_load(bs_image *image, uint32_t shard, size_t offset, bs_bytes bytes);

#endif
