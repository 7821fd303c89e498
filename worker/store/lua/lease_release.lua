-- KEYS: the lease. ARGV: token.
-- include: held.lua
return redis.call('UNLINK', KEYS[1])
