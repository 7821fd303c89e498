-- KEYS: the lease. ARGV: token. Returns 1 if someone has asked for it.
-- include: held.lua
local marks = redis.call('HMGET', KEYS[1], 'offered', 'wanted')
if not marks[1] then
  redis.call('HSET', KEYS[1], 'offered', 1)
end
return marks[2] and 1 or 0
