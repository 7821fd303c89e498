-- Undoes journal_begin.lua for a shard that was not swapped.
-- KEYS: the lease, the shard, the journal. ARGV: token.
-- include: held.lua
redis.call('UNLINK', KEYS[3])
local header = redis.pcall('GETRANGE', KEYS[2], 0, 31)
if type(header) == 'string' and header:sub(1, 6) == 'BSWP\1\1' then
  if header:byte(7) == 0 then
    redis.call('UNLINK', KEYS[2])
  else
    redis.call('SETRANGE', KEYS[2], 5, '\0')
  end
end
return 1
