-- Adds members to one native shard.
-- KEYS: the shard; its journal, once a first try has answered 2.
-- ARGV: bytes 6 to 31 of the header that the client knows; the hashes, end to end; bit offsets.
-- Returns 1 done, 0 the header is another, 2 call again with the journal.
local header = redis.call('GETRANGE', KEYS[1], 0, 31)
if header:sub(1, 5) ~= 'BSWP\1' or header:sub(7) ~= ARGV[1] then
  return 0
end
if header:byte(6) ~= 0 then
  if not KEYS[2] then
    return 2
  end
  for at = 1, #ARGV[2], 16 do
    if redis.call('RPUSHX', KEYS[2], ARGV[2]:sub(at, at + 15)) == 0 then
      -- The journal expired with its worker, so no swap is coming.
      redis.call('SETRANGE', KEYS[1], 5, '\0')
      break
    end
  end
end
for i = 3, #ARGV do
  redis.call('SETBIT', KEYS[1], ARGV[i], 1)
end
return 1
