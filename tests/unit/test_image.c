/* The native filter's promises, over many sizes, error rates and shard counts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <inttypes.h>
#include <math.h>

#include "format/format.h"
#include "format/image.h"

enum { BATCH = 1000 };

static const uint64_t SIZES[] = {1, 2, 3, 10, 33, 100, 1000, 20000};
static const double RATES[] = {0.5, 0.38, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6};
static const uint32_t SHARDS[] = {1, 3, 16};

/* Members are consecutive numbers, as row ids are, which also makes every run the same. */
static const uint64_t FIRST_STRANGER = UINT64_C(1) << 40;

static bs_layout planned(uint64_t capacity, double error_rate, uint32_t shards)
{
    bs_layout layout = {
        .format = &bs_format_native,
        .shape = {.capacity = capacity, .error_rate = error_rate, .shards = shards},
    };
    bs_error err;

    assert_true(bs_format_native.plan(&layout, &err));
    return layout;
}

static void for_each_layout(void (*check)(const bs_layout *layout))
{
    for (size_t size = 0; size < BS_COUNT(SIZES); size++)
        for (size_t rate = 0; rate < BS_COUNT(RATES); rate++)
            for (size_t shards = 0; shards < BS_COUNT(SHARDS); shards++) {
                bs_layout layout = planned(SIZES[size], RATES[rate], SHARDS[shards]);
                check(&layout);
            }
}

static void hash_numbers(uint64_t first, size_t count, bs_hash *hashes)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t member[8];
        bs_error err;

        bs_store_be(member, sizeof member, first + i);
        if (!bs_format_native.hash(NULL, &(bs_bytes){member, sizeof member}, 1, &hashes[i], &err))
            fail_msg("%s", err.cause);
    }
}

/* A filter at capacity, holding the numbers from `first` on. */
static bs_image *filled(const bs_layout *layout, uint64_t first)
{
    bs_hash hashes[BATCH];
    bs_error err;
    bs_image *image = bs_image_new(layout, &err);

    assert_non_null(image);
    for (uint64_t done = 0; done < layout->shape.capacity; done += BATCH) {
        size_t count = bs_min(layout->shape.capacity - done, BATCH);
        hash_numbers(first + done, count, hashes);
        bs_image_add(image, hashes, count);
    }
    return image;
}

static uint64_t count_found(const bs_image *image, uint64_t first, uint64_t total)
{
    bs_hash hashes[BATCH];
    bool found[BATCH];
    uint64_t sum = 0;

    for (uint64_t done = 0; done < total; done += BATCH) {
        size_t count = bs_min(total - done, BATCH);
        hash_numbers(first + done, count, hashes);
        bs_image_test(image, hashes, count, found);
        for (size_t i = 0; i < count; i++)
            sum += found[i];
    }
    return sum;
}

/* The chance that independent positions all land on set bits. */
static double rate_from_fill(const bs_image *image, const bs_shape *shape)
{
    double sum = 0;

    for (uint32_t shard = 0; shard < shape->shards; shard++) {
        const uint8_t *bits = bs_image_shard(image, shard).data + BS_NATIVE_HEADER_BYTES;
        double set = 0;
        for (uint64_t word = 0; word < shape->bits / 64; word++)
            set += __builtin_popcountll(bs_load_be(bits + 8 * word, 8));
        sum += pow(set / (double)shape->bits, shape->hashes);
    }
    return sum / shape->shards;
}

/* Fails unless the mean of the samples could be at or under the error rate: four standard errors
 * of slack, which an honest filter exceeds about once in 30,000 seeds. */
static void assert_mean_within_rate(const bs_shape *shape, const double *samples, size_t count)
{
    double mean = 0;
    double variance = 0;

    for (size_t i = 0; i < count; i++)
        mean += samples[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += pow(samples[i] - mean, 2) / (double)(count - 1);
    if (mean > shape->error_rate + 4 * sqrt(variance / (double)count))
        fail_msg("%" PRIu64 " members in %u shards: rate %g, promised %g", shape->capacity,
                 shape->shards, mean, shape->error_rate);
}

static void check_members(const bs_layout *layout)
{
    bs_image *image = filled(layout, 0);

    assert_int_equal(count_found(image, 0, layout->shape.capacity), layout->shape.capacity);
    bs_image_free(image);
}

static void no_member_is_ever_absent(void **state)
{
    (void)state;
    for_each_layout(check_members);
}

/* Small filters vary most, and are cheapest, so they are sampled most. */
static void check_fill(const bs_layout *layout)
{
    double rates[200];
    size_t count = bs_min(BS_COUNT(rates), 8 + 50000 / layout->shape.capacity);

    for (size_t i = 0; i < count; i++) {
        bs_image *image = filled(layout, i * layout->shape.capacity);
        rates[i] = rate_from_fill(image, &layout->shape);
        bs_image_free(image);
    }
    assert_mean_within_rate(&layout->shape, rates, count);
}

static void fill_keeps_the_rate_at_or_under_its_target(void **state)
{
    (void)state;
    for_each_layout(check_fill);
}

/* Probes many filters, since one small filter can be unlucky. */
static void check_probes(const bs_layout *layout, uint64_t probes)
{
    double rates[20];
    uint64_t each = probes / BS_COUNT(rates);

    for (size_t i = 0; i < BS_COUNT(rates); i++) {
        bs_image *image = filled(layout, i * layout->shape.capacity);
        rates[i] = (double)count_found(image, FIRST_STRANGER + i * each, each) / (double)each;
        bs_image_free(image);
    }
    assert_mean_within_rate(&layout->shape, rates, BS_COUNT(rates));
}

static void check_common_rates(const bs_layout *layout)
{
    if (layout->shape.error_rate >= 1e-3)
        check_probes(layout, (uint64_t)fmax(20000, 100 / layout->shape.error_rate));
}

static void measured_rate_is_at_or_under_its_target(void **state)
{
    (void)state;
    for_each_layout(check_common_rates);
}

/* Positions that depend on each other, as in plain double hashing, show only here: in a small
 * filter at a low rate, where they give hundreds of times too many false positives. */
static void small_filters_reach_one_in_a_million(void **state)
{
    (void)state;
    for (uint64_t capacity = 1; capacity <= 1000; capacity *= 10) {
        bs_layout layout = planned(capacity, 1e-6, 1);
        check_probes(&layout, 3000000);
    }
}

static void assert_near_optimum(uint64_t capacity, double rate, uint32_t shards)
{
    bs_shape shape = planned(capacity, rate, shards).shape;
    double optimum = (double)capacity * -log(rate) / (M_LN2 * M_LN2);

    if ((double)(shape.bits - 128) * shape.shards > 1.05 * optimum && shape.bits > 128)
        fail_msg("%" PRIu64 " members at %g: %u shards of %" PRIu64 " bits, optimum %.0f", capacity,
                 rate, shape.shards, shape.bits, optimum);
}

static void size_is_within_five_per_cent_of_the_optimum(void **state)
{
    (void)state;
    for (uint64_t capacity = 1; capacity < 5000000000; capacity += capacity / 2 + 1)
        for (int step = 0; step <= 200; step++) {
            double rate = 0.5 * pow(2e-6, step / 200.0);
            assert_near_optimum(capacity, rate, 0);
            if (capacity >= 100000 && capacity < 1000000000)
                assert_near_optimum(capacity, rate, 16);
        }
}

static void bits_leave_header_and_end_mark_alone(void **state)
{
    (void)state;
    bs_layout layout = planned(1, 0.01, 3);

    layout.shape.capacity = 10000; /* enough to set every bit */
    bs_image *image = filled(&layout, 0);
    for (uint32_t i = 0; i < layout.shape.shards; i++) {
        bs_bytes shard = bs_image_shard(image, i);
        uint8_t header[BS_NATIVE_HEADER_BYTES];

        bs_native_header_write(&(bs_native_header){.bits = layout.shape.bits,
                                                   .hashes = layout.shape.hashes,
                                                   .shard = i,
                                                   .shards = layout.shape.shards},
                               header);
        assert_int_equal(shard.size, sizeof header + layout.shape.bits / 8 + 1);
        assert_memory_equal(shard.data, header, sizeof header);
        for (size_t at = sizeof header; at < shard.size - 1; at++)
            assert_int_equal(shard.data[at], 0xff);
        assert_int_equal(shard.data[shard.size - 1], BS_NATIVE_END_MARK);
    }
    bs_image_free(image);
}

static void loaded_copy_equals_its_source_and_ignores_overrun(void **state)
{
    (void)state;
    bs_layout layout = planned(1000, 0.01, 2);
    bs_error err;
    bs_image *source = filled(&layout, 0);
    bs_image *copy = bs_image_new(&layout, &err);

    assert_non_null(copy);
    assert_int_equal(count_found(copy, 0, 1000), 0);
    for (uint32_t i = 0; i < 2; i++)
        bs_image_load(copy, i, 0, bs_image_shard(source, i));

    size_t size = bs_image_shard(copy, 0).size;
    bs_image_load(copy, 0, size - 1, bs_text("\xa5 and more"));
    bs_image_load(copy, 0, size, bs_text("beyond"));
    for (uint32_t i = 0; i < 2; i++)
        assert_true(bs_bytes_equal(bs_image_shard(copy, i), bs_image_shard(source, i)));
    bs_image_free(source);
    bs_image_free(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_member_is_ever_absent),
        cmocka_unit_test(fill_keeps_the_rate_at_or_under_its_target),
        cmocka_unit_test(measured_rate_is_at_or_under_its_target),
        cmocka_unit_test(small_filters_reach_one_in_a_million),
        cmocka_unit_test(size_is_within_five_per_cent_of_the_optimum),
        cmocka_unit_test(bits_leave_header_and_end_mark_alone),
        cmocka_unit_test(loaded_copy_equals_its_source_and_ignores_overrun),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
