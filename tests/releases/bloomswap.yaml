# Each release built its redis.json from this, over schema.sql, and printed its install.sql for it.
postgres: ""
redis: ${REDIS_URL}
defaults:
  table: users
  where: active
  capacity: 200
  error_rate: 1e-6
  capture: trigger
  grace: 0s
  max_pause: 1m
  schedule: every 36500d
filters:
  native:
    member: lower(name)
    shards: 2
    capture: journal
  redisson:
    member: lower(name)
    format: redisson
    codec: kryo5
  bitmap:
    member: id
    format: bitmap
    follow: 1s
