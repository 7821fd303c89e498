-- KEYS: the lease. ARGV: token, step, the add commands. Returns their count or -1, and the node.
-- include: step.lua
-- include: tally.lua
-- The worker ties the count to this step's line in its monitor, which a resend does not make anew.
return done({not repeated and is_monitored() and count_calls(ARGV[3]) or -1, identify_node()})
