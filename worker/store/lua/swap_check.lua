-- The start of every swap. A script does not roll back, so a swap checks all before it writes.
-- KEYS: the lease, the shadow, the live key.
-- ARGV: token, step, the argument of is_late, the shadow's least length or 0. The worker puts a gate
-- before the script, which defines is_late: deadline.lua or tally_gate.lua.
-- Returns 1 swapped, 0 not yet.
-- include: step.lua
if repeated then
  return redis.call('HGET', KEYS[1], 'swapped') == ARGV[2] and 1 or 0
end
-- Only create.lua gives the key an expiry: one without is not the key that it made.
if redis.call('PTTL', KEYS[2]) < 0
  or ARGV[4] ~= '0' and redis.call('STRLEN', KEYS[2]) < tonumber(ARGV[4]) then
  return 'vanished'
end
if is_late(ARGV[3]) then
  return done(0)
end

local function swap()
  -- RENAME carries the expiry along, and the live filter would later vanish.
  redis.call('PERSIST', KEYS[2])
  -- One command, since on some servers a replica, or a crash, can come between those of a script.
  redis.call('RENAME', KEYS[2], KEYS[3])
  redis.call('HSET', KEYS[1], 'swapped', ARGV[2])
  return done(1)
end
