-- In place of deadline.lua: a swap is late once the server has run an add that the worker has not
-- seen, or has dropped its monitor.
-- The argument is "CALLS NODE COMMAND...", as the worker expects them.
-- include: tally.lua
local function is_late(expected)
  local calls, node, commands = expected:match('^(%d+) (%x+) (.*)$')
  return count_calls(commands) ~= tonumber(calls) or identify_node() ~= node or not is_monitored()
end
