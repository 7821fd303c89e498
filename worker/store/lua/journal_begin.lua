-- Makes clients journal their adds to one shard.
-- KEYS: the lease, the shard, the journal.
-- ARGV: token, step, milliseconds, a placeholder header, 1 to overwrite a foreign value.
-- include: step.lua
if repeated then
  return 1
end
local header = redis.pcall('GETRANGE', KEYS[2], 0, 31)
local ours = type(header) == 'string' and header:sub(1, 5) == ARGV[4]:sub(1, 5)
  and header:sub(25) == ARGV[4]:sub(25)
if not ours and ARGV[5] ~= '1' and redis.call('EXISTS', KEYS[2]) == 1 then
  return 'live'
end
-- Element 0 keeps an empty journal from vanishing, and counts the entries trimmed so far.
redis.call('UNLINK', KEYS[3])
redis.call('RPUSH', KEYS[3], 0)
redis.call('PEXPIRE', KEYS[3], ARGV[3])
if not ours then
  redis.call('UNLINK', KEYS[2])
  redis.call('SETRANGE', KEYS[2], 0, ARGV[4])
end
redis.call('SETRANGE', KEYS[2], 5, '\1')
return done(1)
