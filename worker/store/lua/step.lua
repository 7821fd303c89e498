-- The start of every script that takes a rebuild one step on. ARGV[2]: the step's number.
-- Replication keeps the order of writes, so a Redis that lost any of our steps in a failover or a
-- restart has lost the count too. A step that was already counted is a resend after a lost reply.
-- include: held.lua
local last_step = tonumber(redis.call('HGET', KEYS[1], 'step'))
if last_step < ARGV[2] - 1 then
  return 'lost_write'
end
local repeated = last_step >= tonumber(ARGV[2])
local function done(result)
  if not repeated then
    redis.call('HSET', KEYS[1], 'step', ARGV[2])
  end
  return result
end
