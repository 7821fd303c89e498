-- Whether Redis's clock has passed a time in milliseconds; '0' is never.
local function is_late(deadline)
  if deadline == '0' then
    return false
  end
  local now = redis.call('TIME')
  return now[1] * 1000 + now[2] / 1000 > tonumber(deadline)
end
