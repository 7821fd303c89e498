/* A storage is one way in which a filter lies in Redis, such as a plain string or a BF.* key.
 * Several formats can share one. Each storage is a file in kinds/ and a row in storage.c. */
#ifndef BS_STORE_STORAGE_H
#define BS_STORE_STORAGE_H

#include "bloomswap.h"
#include "format/format.h"

typedef struct bs_store bs_store;
typedef struct bs_state bs_state;
typedef struct bs_last_shape bs_last_shape;
typedef struct bs_shadow bs_shadow;

typedef enum {
    BS_LIVE_MISSING,
    BS_LIVE_PARTIAL, /* unfinished, or a part is missing or too short */
    BS_LIVE_WHOLE,
    BS_LIVE_FOREIGN, /* not a filter of this format */
} bs_live_state;

/* What a filter's live key holds. */
typedef struct {
    bs_live_state state;
    /* The parts of the shape that Redis does not record are 0. */
    bs_shape shape;
    /* The shards differ in size, as they do while a resize is being swapped in. */
    bool mixed;
    uint64_t bytes;
    uint64_t items; /* a BF.* filter's own count of its members */
    /* If the server does not tell the error rate, this is the one that the size suggests. Otherwise
     * it may be 0. */
    double implied_error_rate;
    /* The key is a string, and nothing in Redis records its shape. */
    bool bare;
    /* The key is a short bitmap whose bytes are all printable, so it may be someone's text
     * instead. */
    bool resembles_text;
    /* The key has the type `bitmap`, which Kvrocks gives to a key that SETBIT made
     * (live_bits.h). */
    bool segmented;
    /* Why the key is foreign, as in "key users holds a list". A storage may also set this for a key
     * that it cannot be sure of. That key then counts as foreign unless the state shows that we
     * published it. */
    char found[BS_ERROR_TEXT];
} bs_live;

/* How to build a filter on a server that cannot load an image, and must be sent each member. */
typedef struct {
    const char *reason;     /* says in the log why the slower way is taken */
    const char *size_limit; /* the parameter in which such a server may cap a filter's bytes */
    bool (*is_needed)(bs_store *store, bool *needed, bs_error *err);
    void (*reserve)(bs_shadow *shadow);
    /* Call this after the last insert, to learn the size that the server chose. */
    bool (*measure)(bs_shadow *shadow, uint64_t *bytes, bs_error *err);
} bs_server_build;

typedef struct {
    const char *name;
    bool sharded;  /* a filter may be split over several keys */
    bool has_bits; /* GETBIT and SETBIT work on it, so its bits can be copied and cleared */
    /* The filter records its own shape. So `contains` and `add` need no layout, and clients notice
     * if the filter is missing or was resized. */
    bool has_header;
    /* Names the key in which clients store the filter's shape, which a rebuild then adopts. NULL if
     * there is no such key. */
    void (*name_config)(bs_bytes key, bs_buffer *out);
    /* Fails if keys that must change together fall in different cluster slots. May be NULL. */
    bool (*check_slots)(bs_store *store, bs_error *err);

    /* Describes the live key in `live`, which starts as missing. `shards` is the number of shards
     * to assume if no header tells it. If it is 0, one shard is assumed, and there is no search for
     * others when shard 0 is gone. */
    bool (*inspect)(bs_store *store, uint32_t shards, bs_live *live, bs_error *err);
    /* Sets `same` if a filter that seems whole is the one that we published, and not one that an
     * add made anew after an eviction. NULL if `inspect` can tell that by itself. */
    bool (*recognise)(bs_store *store, const bs_state *state, const bs_live *live, bool *same,
                      bs_error *err);
    /* Looks members up as the format's own client does. Answers that it cannot give are left as
     * they are. */
    bool (*contains)(bs_store *store, const bs_layout *layout, const bs_bytes *members,
                     size_t count, bloomswap_answer *answers, bs_error *err);
    /* Adds members as that client does, except that it never creates a filter. */
    bool (*add)(bs_store *store, const bs_layout *layout, const bs_bytes *members, size_t count,
                bs_error *err);

    /* Begins a shard of the shadow. `members` is how many the image holds. This may talk to Redis,
     * while the functions below only queue scripts. */
    bool (*create)(bs_shadow *shadow, uint32_t shard, bs_bytes image, uint64_t members,
                   bs_error *err);
    /* Queues one chunk of the image. Returns false if the chunk needs no writing. */
    bool (*write)(bs_shadow *shadow, uint32_t shard, size_t offset, bs_bytes chunk);
    /* Queues members for a storage without bits. NULL if it has bits: see shadow_bits.h. */
    void (*insert)(bs_shadow *shadow, const bs_bytes *members, size_t count);
    void (*swap)(bs_shadow *shadow, uint32_t shard);

    const bs_server_build *server_build; /* or NULL */
} bs_storage;

const bs_storage *bs_storage_of(const bs_format *format);

/* Fails if the live key is foreign, and says what it holds. */
bool bs_live_check_format(const bs_live *live, const bs_format *format, bs_error *err);

/* For a storage's `inspect`: notes that `key` holds something else. `type` is Redis's name for
 * that, or a phrase such as "string of text". */
void bs_live_mark_foreign(bs_live *live, bs_bytes key, const char *type);

#endif
