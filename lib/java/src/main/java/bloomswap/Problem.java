package bloomswap;

/** Why a shard cannot be used. It is missing if Redis said that it has no such key. */
record Problem(String text, boolean missing) {}
