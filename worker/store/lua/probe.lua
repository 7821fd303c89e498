-- Tries a command that cannot be sent without making its key, and leaves nothing behind.
-- KEYS: an absent key. ARGV: the command, less the key.
-- Asked first so that a missing permission cannot leave the key.
redis.call('UNLINK', KEYS[1])
local reply = redis.pcall(ARGV[1], KEYS[1], unpack(ARGV, 2))
redis.call('UNLINK', KEYS[1])
return type(reply) == 'table' and reply.err and 0 or 1
