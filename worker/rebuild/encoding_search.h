/* Tries a few source rows against the live filter, in each way that the format can spell them.
 * Redis does not record what bytes an application hashes. */
#ifndef BS_REBUILD_ENCODING_SEARCH_H
#define BS_REBUILD_ENCODING_SEARCH_H

#include "rebuild/census.h"
#include "source/source.h"

typedef struct {
    size_t rows;
    size_t found; /* of them, as the settings spell them */
    double chance;
    bool blind;
    bool matches;   /* at least half were found, beyond those that chance explains */
    bool has_other; /* if not, whether that holds for another encoding */
    bs_encoding other;
} bs_encoding_search;

/* `live` is the live filter's census. The rows are whichever come first, so their absence proves
 * nothing. */
bool bs_encoding_search_run(bs_session *session, bs_source *source, const bs_census *live,
                            bs_encoding_search *search, bs_error *err);

#endif
