-- Runs a command on a filter, unless it is gone: the command would bring an evicted key back with
-- most of its bits missing.
-- KEYS: the lease, the filter. ARGV: token, step, then the command, less the key.
-- Returns how many members BF.INSERT found new.
-- include: step.lua
if redis.call('EXISTS', KEYS[2]) == 0 then
  return 'vanished'
end
local added = 0
if not repeated then
  local reply = redis.call(ARGV[3], KEYS[2], unpack(ARGV, 4))
  for _, element in ipairs(type(reply) == 'table' and reply or {}) do
    if type(element) == 'table' and element.err then
      return element
    end
    added = added + (element == 1 and 1 or 0)
  end
end
return done(added)
