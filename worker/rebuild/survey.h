/* All that Redis knows of one filter, and whether that makes it due. */
#ifndef BS_REBUILD_SURVEY_H
#define BS_REBUILD_SURVEY_H

#include "filter/due.h"

typedef struct {
    bs_state state;
    bs_live live;
    bs_nodes nodes;
} bs_survey;

/* `shards` is how many keys to look at if no filter is there to say. */
bool bs_survey_read(bs_redis *redis, const bs_spec *spec, uint32_t shards, bs_survey *survey,
                    bs_error *err);

/* `to_follow`: the asker would stay and follow the filter. */
bs_due bs_survey_due(const bs_survey *survey, const bs_spec *spec, bool to_follow);

#endif
