/* Every row of the tables of formats, storages and captures has what its flags promise. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "capture/kind.h"

static void every_format_has_a_whole_storage(void **state)
{
    (void)state;
    for (const bs_format *const *format = bs_formats; *format; format++) {
        const bs_storage *storage = bs_storage_of(*format);
        const bs_server_build *build = storage->server_build;

        assert_true(storage->inspect && storage->contains && storage->add && storage->create
                    && storage->write && storage->swap);
        assert_true(storage->has_bits || storage->insert != NULL);
        assert_true(!build
                    || (storage->insert && build->reason && build->size_limit && build->is_needed
                        && build->reserve && build->measure));
        /* Without a header, nothing else tells our filter from one that was made anew. */
        assert_true((*format)->header_bytes > 0 || storage->recognise);
    }
}

static void every_capture_has_whole_sides(void **state)
{
    (void)state;
    for (const bs_capture_kind *kind = bs_capture_kinds; kind->name; kind++) {
        const bs_add_capture *adds = kind->adds;
        const bs_row_capture *rows = kind->rows;

        assert_true(!adds
                    || (adds->storage && adds->begin && adds->drain && adds->swap && adds->end));
        assert_true(!rows || (rows->check && rows->drain && rows->drain_to_now && rows->end));
        /* A bit may be cleared only while no writer can be adding it. */
        assert_true(!rows || !rows->stream || rows->fence);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_has_a_whole_storage),
        cmocka_unit_test(every_capture_has_whole_sides),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
