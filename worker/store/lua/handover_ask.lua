-- KEYS: the lease. Returns 1 if its holder will give it up, or has. A follower does so when it is
-- asked, and a recheck when it ends.
local marks = redis.call('HMGET', KEYS[1], 'token', 'offered', 'recheck')
if marks[2] then
  redis.call('HSET', KEYS[1], 'wanted', 1)
end
return (marks[2] or marks[3] == '1' or not marks[1]) and 1 or 0
