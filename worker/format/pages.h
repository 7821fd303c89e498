/* Large zeroed arrays, on huge pages where the system allows, and given back to it when freed. A
 * page takes memory only once it is written. */
#ifndef BS_FORMAT_PAGES_H
#define BS_FORMAT_PAGES_H

#include "base/error.h"

void *bs_pages_new(size_t size, bs_error *err);
/* Accepts NULL. */
void bs_pages_free(void *pages, size_t size);

#endif
