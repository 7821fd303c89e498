-- Sets bits in a bare string, unless the filter is gone or has another shape.
-- KEYS: the string; for Redisson, the config. ARGV: size, hashIterations, then bit offsets.
if KEYS[2] then
  local config = redis.call('HMGET', KEYS[2], 'size', 'hashIterations')
  if config[1] ~= ARGV[1] or config[2] ~= ARGV[2] then
    return 0
  end
elseif redis.call('EXISTS', KEYS[1]) == 0 then
  return 0
end
for i = 3, #ARGV do
  redis.call('SETBIT', KEYS[1], ARGV[i], 1)
end
return 1
