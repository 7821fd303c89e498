-- KEYS: the lease, the state. ARGV: token, step, the state's version.
-- include: step.lua
redis.call('HSET', KEYS[2], 'version', ARGV[3], 'unsettled', 1)
return done(1)
