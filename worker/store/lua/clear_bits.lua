-- Clears bits of a live filter. Past the deadline, an application may have set them again.
-- KEYS: the lease, the filter. ARGV: token, step, deadline, then bit offsets.
-- Returns 1 cleared, 0 perhaps not.
-- include: step.lua
-- include: deadline.lua
if redis.call('EXISTS', KEYS[2]) == 0 then
  return 'vanished'
end
if repeated or is_late(ARGV[3]) then
  return done(0)
end
for i = 4, #ARGV do
  redis.call('SETBIT', KEYS[2], ARGV[i], 0)
end
return done(1)
