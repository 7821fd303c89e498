-- KEYS: the lease. ARGV: token, milliseconds.
-- include: held.lua
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
