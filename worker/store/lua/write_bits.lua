-- write.lua to set single bits.
-- KEYS: the lease, the filter. ARGV: token, step, then bit offsets.
-- include: step.lua
if redis.call('EXISTS', KEYS[2]) == 0 then
  return 'vanished'
end
if not repeated then
  for i = 3, #ARGV do
    redis.call('SETBIT', KEYS[2], ARGV[i], 1)
  end
end
return done(1)
