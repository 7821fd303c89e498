/* The ways in which filters lie in Redis. Each is a file in kinds/ and a row in storage.c. */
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
    /* As far as Redis records it; the rest is 0. */
    bs_shape shape;
    /* The shards differ in size, as they do while a resize is being swapped in. */
    bool mixed;
    uint64_t bytes;
    uint64_t items; /* by the server's count, where it keeps one */
    /* Where the server does not tell the error rate: the one that the size suggests, or 0. */
    double implied_error_rate;
    /* It is a string, and whatever should say its shape is missing. */
    bool bare;
    /* It is a short bitmap whose bytes are all printable, so it may be someone's text instead. */
    bool resembles_text;
    /* It is of the type `bitmap`, which Kvrocks gives a key that SETBIT made: see live_bits.h. */
    bool segmented;
    /* Why it is foreign, as in "key users holds a list". A filter in any other state that has such
     * a phrase is foreign unless the state shows that we published it. */
    char found[BS_ERROR_TEXT];
} bs_live;

/* For servers that take no image, and build the filter from members themselves. */
typedef struct {
    const char *reason;
    const char *size_limit; /* the parameter in which such a server may cap a filter's bytes */
    bool (*is_needed)(bs_store *store, bool *needed, bs_error *err);
    void (*reserve)(bs_shadow *shadow);
    /* After the last insert: the size that the server chose. */
    bool (*measure)(bs_shadow *shadow, uint64_t *bytes, bs_error *err);
} bs_server_build;

typedef struct {
    const char *name;
    bool sharded;  /* it may lie in several keys */
    bool has_bits; /* GETBIT and SETBIT reach them, so they can be copied and cleared */
    /* `contains` and `add` need no layout, and notice a filter that is missing or was resized. */
    bool has_header;
    /* Names the key in which clients keep the filter's shape, which a rebuild then adopts. NULL if
     * there is none. */
    void (*name_config)(bs_bytes key, bs_buffer *out);
    /* Fails if a cluster would part keys that must change together. May be NULL. */
    bool (*check_slots)(bs_store *store, bs_error *err);

    /* The live filter. `live` starts as missing. `shards` is how many to look at if none says;
     * 0 is for one, with no search for the others if that is gone. */
    bool (*inspect)(bs_store *store, uint32_t shards, bs_live *live, bs_error *err);
    /* Whether a filter that looks whole is the one that we published. NULL if its looks tell. */
    bool (*recognise)(bs_store *store, const bs_state *state, const bs_live *live, bool *same,
                      bs_error *err);
    /* As the format's own client does. Answers that it cannot give are left as they are. */
    bool (*contains)(bs_store *store, const bs_layout *layout, const bs_bytes *members,
                     size_t count, bloomswap_answer *answers, bs_error *err);
    /* Unlike that client, never creates a filter. */
    bool (*add)(bs_store *store, const bs_layout *layout, const bs_bytes *members, size_t count,
                bs_error *err);

    /* The shadow. All but the first only queue scripts. `members` is how many the image holds. */
    bool (*create)(bs_shadow *shadow, uint32_t shard, bs_bytes image, uint64_t members,
                   bs_error *err);
    /* Returns false if the chunk needs no writing. */
    bool (*write)(bs_shadow *shadow, uint32_t shard, size_t offset, bs_bytes chunk);
    /* Adds members to a filter whose storage has no bits. NULL if it has bits: see shadow_bits.h. */
    void (*insert)(bs_shadow *shadow, const bs_bytes *members, size_t count);
    void (*swap)(bs_shadow *shadow, uint32_t shard);

    const bs_server_build *server_build; /* or NULL */
} bs_storage;

const bs_storage *bs_storage_of(const bs_format *format);

/* Fails, and says what the key holds instead, if it is foreign. */
bool bs_live_check_format(const bs_live *live, const bs_format *format, bs_error *err);

/* For `inspect`. `type` is Redis's name for what the key holds, or another such phrase. */
void bs_live_mark_foreign(bs_live *live, bs_bytes key, const char *type);

#endif
