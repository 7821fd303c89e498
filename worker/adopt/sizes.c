#include "adopt/sizes.h"

#include <math.h>

enum { EACH_FOR_ONE_STEP = 3 };

static const double ERROR_RATES[] = {0.01, 0.03, 0.001, 1e-4, 0.05, 0.1,  0.02, 0.005,
                                     1e-5, 1e-6, 0.003, 5e-4, 1e-7, 1e-8, 1e-9};

typedef struct {
    bs_size *sizes;
    size_t count;
    double least, most; /* the range of sizes that are possible, in bits */
    uint64_t step;      /* a power of ten; or 0, for the powers of two */
} guesser;

/* Adds the first few multiples of the step that give a size in the range. `bits` is how many bits
 * one unit of the setting takes: 1 for `bits`, and the bits per member for `capacity`. */
static void add_round(guesser *self, bs_size size, double bits)
{
    const uint64_t step = self->step;
    const double least = fmax(self->least / bits, 1);
    uint64_t number =
        step ? (uint64_t)ceil(least / (double)step) * step : (uint64_t)exp2(ceil(log2(least)));

    for (int i = 0; i < EACH_FOR_ONE_STEP && self->count < BS_MOST_SIZES; i++) {
        if ((double)number * bits > self->most)
            return;
        *(size.format->sized_in_bits ? &size.bits : &size.capacity) = number;
        if (step == 0 || number % (10 * step) != 0)
            self->sizes[self->count++] = size;
        number += step ? step : number;
    }
}

static void add_step(guesser *self, uint64_t step)
{
    self->step = step;
    add_round(self, (bs_size){.format = &bs_format_gozero}, 1);
    for (size_t i = 0; i < BS_COUNT(ERROR_RATES); i++)
        add_round(self, (bs_size){.format = &bs_format_guava, .error_rate = ERROR_RATES[i]},
                  -log(ERROR_RATES[i]) / (M_LN2 * M_LN2));
}

size_t bs_sizes_guess(uint64_t last, uint64_t set, bs_size sizes[BS_MOST_SIZES])
{
    /* Guava rounds a size up to whole 64-bit words, which gives `least`. In a filter larger than
     * `most`, all the set bits would lie this early only once in 20,000 times. */
    guesser self = {.sizes = sizes,
                    .least = (double)last - 64,
                    .most = fmin(((double)last + 2) * exp(10 / (double)set), BS_MAX_STRING_BITS)};

    sizes[self.count++] = (bs_size){.format = &bs_format_bitmap};
    add_step(&self, 0);
    for (uint64_t step = 1000000000; step > 0; step /= 10)
        add_step(&self, step);
    return self.count;
}
