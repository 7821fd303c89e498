-- KEYS: the lease. Returns 1 if its holder will give it up, or has.
local marks = redis.call('HMGET', KEYS[1], 'token', 'offered')
if marks[2] then
  redis.call('HSET', KEYS[1], 'wanted', 1)
end
return (marks[2] or not marks[1]) and 1 or 0
