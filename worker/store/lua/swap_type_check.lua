-- The start of the swap of a filter without a header.
-- KEYS[5]: the state. ARGV[5]: 1 to overwrite a foreign value.
-- include: swap_check.lua
local overwrite = ARGV[5] == '1'
local live_type = redis.call('TYPE', KEYS[3]).ok
if not overwrite and live_type ~= 'none' and live_type ~= redis.call('TYPE', KEYS[2]).ok then
  return 'live'
end
