-- KEYS: the lease, the shadow.
-- ARGV: token, step, milliseconds, then the command that creates it, less the key.
-- include: step.lua
if not repeated then
  redis.call('UNLINK', KEYS[2])
  redis.call(ARGV[4], KEYS[2], unpack(ARGV, 5))
  redis.call('PEXPIRE', KEYS[2], ARGV[3])
end
return done(1)
