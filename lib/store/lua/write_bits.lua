-- write.lua for single bits.
-- KEYS: the lease, the filter. ARGV: token, step, 0 or 1, then bit offsets.
-- include: step.lua
if redis.call('EXISTS', KEYS[2]) == 0 then
  return 'vanished'
end
if not repeated then
  for i = 4, #ARGV do
    redis.call('SETBIT', KEYS[2], ARGV[i], ARGV[3])
  end
end
return done(1)
