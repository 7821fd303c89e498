/* Numbers and names as people read them, so that every message spells them alike. */
#ifndef BS_RUNTIME_LABEL_H
#define BS_RUNTIME_LABEL_H

#include <stdint.h>

/* Short text returned by value, so that a call can stand among printf's arguments. */
typedef struct {
    char text[40];
} bs_label;

bs_label bs_label_count(uint64_t count);     /* 1,250,000 */
bs_label bs_label_estimate(double count);    /* the same, rounded */
bs_label bs_label_bytes(uint64_t bytes);     /* 1.5 MB */
bs_label bs_label_seconds(double seconds);   /* 12 ms, 3.4 s, 5m07s */
bs_label bs_label_percent(double fraction);  /* 0.95% */
bs_label bs_label_time(int64_t epoch_ms);    /* 2030-01-31T03:00:00Z */
bs_label bs_label_instant(int64_t epoch_ms); /* 2030-01-31T03:00:00.250Z */
/* Gives "5m ago" or "in 3h", and "never" for a time of 0. */
bs_label bs_label_relative(int64_t epoch_ms, int64_t now_ms);

/* A name as one word of a shell command, for a remedy that someone will paste. */
typedef struct {
    char text[512];
} bs_shell_word;

bs_shell_word bs_shell_word_of(const char *name);

#endif
