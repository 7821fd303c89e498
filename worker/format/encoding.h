/* How an application turns a member into the bytes that it hashes. */
#ifndef BS_FORMAT_ENCODING_H
#define BS_FORMAT_ENCODING_H

/* In each enum, 0 means "not set". */
typedef enum {
    BS_CODEC_UNSET,
    BS_CODEC_STRING,
    BS_CODEC_KRYO5,
    BS_CODEC_JACKSON,
    BS_CODEC_JACKSON_4_2, /* as jackson, but a UUID carries its class name */
    BS_CODEC_BYTES,
    BS_CODEC_MARSHALLING,
} bs_codec;

typedef enum { BS_TYPE_UNSET, BS_TYPE_STRING, BS_TYPE_LONG, BS_TYPE_INTEGER, BS_TYPE_UUID } bs_type;

typedef enum {
    BS_STRATEGY_UNSET,
    BS_STRATEGY_MITZ64,
    BS_STRATEGY_MITZ32,
    BS_STRATEGY_HELPER64,
    BS_STRATEGY_HELPER32,
} bs_strategy;

typedef enum {
    BS_FUNNEL_UNSET,
    BS_FUNNEL_STRING,
    BS_FUNNEL_STRING_TWICE,
    BS_FUNNEL_UNENCODED_CHARS,
    BS_FUNNEL_LONG,
    BS_FUNNEL_INTEGER,
} bs_funnel;

typedef struct {
    bs_codec codec;       /* redisson */
    bs_type type;         /* redisson and guava: the Java type; unset means the column's */
    bs_strategy strategy; /* guava; unset means mitz64 */
    bs_funnel funnel;     /* guava; unset means the type's usual one */
} bs_encoding;

/* The config's words, indexed by value, with "" at 0 and NULL at the end. */
extern const char *const bs_codec_names[];
extern const char *const bs_type_names[];
extern const char *const bs_strategy_names[];
extern const char *const bs_funnel_names[];

/* BS_TYPE_UNSET for an unknown name. */
bs_type bs_type_find(const char *name);

#endif
