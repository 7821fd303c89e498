-- The swap of a filter without a header, which leaves its imprint in the state.
-- KEYS[5]: the state. KEYS[6], for Redisson only: the config.
-- ARGV[5]: 1 to overwrite a foreign value. ARGV[6 to 9]: the new config's size, hashIterations,
-- expectedInsertions and falseProbability. ARGV[10, 11]: the first two as they were surveyed.
-- The rest: the imprint's fields and values.
-- include: swap_check.lua
local overwrite = ARGV[5] == '1'
local live_type = redis.call('TYPE', KEYS[3]).ok
if not overwrite and live_type ~= 'none' and live_type ~= redis.call('TYPE', KEYS[2]).ok then
  return 'live'
end

if KEYS[6] then
  local config = redis.pcall('HMGET', KEYS[6], 'size', 'hashIterations', 'expectedInsertions')
  local function config_is(at)
    return config[1] == ARGV[at] and config[2] == ARGV[at + 1]
  end
  local function is_count(text, most)
    return text and text:match('^[1-9]%d*$') and tonumber(text) <= most
  end
  local usable = is_count(config[1], 4294967294) and is_count(config[2], 64)
  -- An application may have run tryInit meanwhile, and now holds that shape.
  if not (config_is(6) or config_is(10) or overwrite and not usable
    or redis.call('EXISTS', KEYS[6]) == 0) then
    return 'config'
  end
  if not config_is(6) or config[3] ~= ARGV[8] then
    if config.err then
      redis.call('UNLINK', KEYS[6])
    end
    redis.call('HSET', KEYS[6], 'size', ARGV[6], 'hashIterations', ARGV[7],
      'expectedInsertions', ARGV[8], 'falseProbability', ARGV[9])
  end
  -- The new bitmap has no expiry, and is of no use without its config.
  redis.call('PERSIST', KEYS[6])
end
redis.call('HSET', KEYS[5], unpack(ARGV, 12))
return swap()
