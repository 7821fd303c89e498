-- What tells the worker that its monitor has shown every add so far.

-- How often the server has run these commands, on any key. It has run MONITOR at least once, so
-- without that count its statistics were reset, and the result is -1.
local function count_calls(commands)
  local stats = redis.call('INFO', 'commandstats'):lower()
  if not stats:find('cmdstat_monitor:', 1, true) then
    return -1
  end
  local calls = 0
  for command in commands:gmatch('%S+') do
    calls = calls + (stats:match('cmdstat_' .. command .. ':calls=(%d+)') or 0)
  end
  return calls
end

-- Changes when the node restarts or is promoted.
local function identify_node()
  return (redis.call('INFO', 'server'):match('run_id:(%x+)') or '')
    .. (redis.call('INFO', 'replication'):match('master_replid2:(%x+)') or '')
end

-- The monitor's connection subscribes to a channel with the lease's token in its name.
local function is_monitored()
  return redis.call('PUBSUB', 'NUMSUB', 'bloomswap:monitor:' .. ARGV[1])[2] > 0
end
