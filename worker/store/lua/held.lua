-- The start of every script that needs the lease. KEYS[1]: the lease. ARGV[1]: the worker's token.
-- A script refuses by returning a word, which lease.c turns into an error.
if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then
  return 'lease'
end
