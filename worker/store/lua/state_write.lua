-- KEYS: the lease, the state. ARGV: token, then fields and values.
-- include: held.lua
return redis.call('HSET', KEYS[2], unpack(ARGV, 2))
