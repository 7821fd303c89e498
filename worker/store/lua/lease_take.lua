-- KEYS: the lease. ARGV: token, milliseconds, owner, 1 if it is taken for a recheck.
-- Returns 1, or the holder's name and the milliseconds that its lease has left.
local held = redis.call('HMGET', KEYS[1], 'token', 'owner')
if held[1] and held[1] ~= ARGV[1] then
  return {held[2], redis.call('PTTL', KEYS[1])}
end
-- Asked first so that a missing permission cannot leave a lease that never ends.
redis.call('PEXPIRE', KEYS[1], ARGV[2])
redis.call('HSET', KEYS[1], 'token', ARGV[1], 'owner', ARGV[3], 'step', 0, 'recheck', ARGV[4])
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return 1
