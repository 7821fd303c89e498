-- The start of every swap. A script does not roll back, so a swap checks all before it writes.
-- KEYS: the lease, the shadow, the live key, a name for the old filter.
-- ARGV: token, step, deadline, the shadow's least length or 0.
-- Returns 1 swapped, 0 not yet.
-- include: step.lua
-- include: deadline.lua
if repeated then
  return redis.call('HGET', KEYS[1], 'swapped') == ARGV[2] and 1 or 0
end
-- Only shadow_create.lua gives the key an expiry: one without is not the key that it made.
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
  -- RENAME would free the old filter while clients wait; UNLINK does it in the background.
  if redis.call('EXISTS', KEYS[3]) == 1 then
    redis.call('RENAME', KEYS[3], KEYS[4])
  end
  redis.call('RENAME', KEYS[2], KEYS[3])
  redis.call('UNLINK', KEYS[4])
  redis.call('HSET', KEYS[1], 'swapped', ARGV[2])
  return done(1)
end
