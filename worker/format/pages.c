#include "format/pages.h"

#include <sys/mman.h>

void *bs_pages_new(size_t size, bs_error *err)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages == MAP_FAILED) {
        bs_error_set(err, BS_ERR_FAILED,
                     "give the worker more memory, lower `capacity` or raise `error_rate`",
                     "cannot allocate %zu MB for the filter", size >> 20);
        return NULL;
    }
    /* Random writes over 4 KB pages spend most of their time missing the TLB. */
    (void)madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void bs_pages_free(void *pages, size_t size)
{
    if (pages)
        (void)munmap(pages, size);
}
