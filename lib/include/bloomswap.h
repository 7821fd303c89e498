/* libbloomswap: the client of bloomswap's native Bloom filters. */
#ifndef BLOOMSWAP_H
#define BLOOMSWAP_H

/* Only BLOOMSWAP_ABSENT is 0, so `if (bloomswap_contains(...))` asks the database whenever the
 * filter cannot rule the member out. */
typedef enum {
    BLOOMSWAP_ABSENT = 0,
    BLOOMSWAP_MAYBE = 1,
    BLOOMSWAP_UNAVAILABLE = 2, /* no filter, or no Redis: treat as maybe */
} bloomswap_answer;

typedef enum {
    BLOOMSWAP_OK = 0,
    BLOOMSWAP_NO_FILTER = 1, /* nothing to add to; the next build reads the member from the table */
    BLOOMSWAP_ERROR = -1,    /* the member may be missing from a live filter: try again */
} bloomswap_status;

#endif
