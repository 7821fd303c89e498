# An example to copy and cut down. docs/configuration.md describes every setting.
# Try it with: bloomswap -c bloomswap.yaml check
version: 1

# A libpq URI or connection string. The PG* variables and ~/.pgpass work too.
postgres: ${DATABASE_URL}

redis: ${REDIS_URL:-redis://127.0.0.1:6379/0}
# Or as a mapping:
# redis:
#   url: rediss://cache.internal:6380
#   username: bloomswap
#   password_file: /run/secrets/redis-password
#   tls:
#     ca_file: /etc/bloomswap/redis-ca.pem

# The most rebuilds at once. Fewer run if memory or PostgreSQL's connections are short.
concurrency: 4

# Where `run --daemon` serves /metrics and /healthz.
# listen: 127.0.0.1:9464

# Any filter setting can go here. A filter's own settings win.
defaults:
  timezone: UTC
  error_rate: 1%

filters:
  # The usual case: an expression over one table, sized from its rows at each rebuild.
  usernames:
    table: public.users
    member: username              # the application must look up the same bytes
    where: deleted_at IS NULL
    key: bf:usernames             # the Redis key; by default, the filter's name
    schedule: "0 3 * * *"         # YAML needs quotes around a leading * or @

  # Any query will do. Its first column is the member.
  blocked_cards:
    query: |
      SELECT c.fingerprint
      FROM cards c
      JOIN blocks b ON b.card_id = c.id
      WHERE b.lifted_at IS NULL
    key: bf:blocked-cards
    capacity: 1_000_000
    error_rate: 1e-4
    schedule: every 15m
    allow: [empty, shrink]        # this list may rightly shrink to nothing

  # A filter that Java code already reads and adds to through Redisson. See docs/adopting.md.
  emails:
    table: public.users
    member: email
    key: bf:emails                # the name given to getBloomFilter
    format: redisson
    codec: kryo5                  # must be the application's
    capacity: 55_000_000          # the two numbers in its tryInit
    error_rate: 0.03
    capture: trigger              # needs `bloomswap install`, once
    monitor: true                 # so that a member is never absent, even if the add comes first
    schedule: "@daily"

  # A large table, rebuilt gently and only on request: bloomswap run --rebuild order_ids
  order_ids:
    table: public.orders
    member: id
    schedule: none
    scan_rate: 500_000            # rows a second
    upload_rate: 50MB/s
    timeout: 2h
