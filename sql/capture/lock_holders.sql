-- The transactions that hold an advisory lock; among {ids} unless that is empty.
WITH holders AS (
    SELECT virtualtransaction AS id,
           coalesce('the transaction of process ' || pid, 'a prepared transaction') AS name
    FROM pg_catalog.pg_locks
    WHERE locktype = 'advisory' AND granted AND objsubid = 1
      AND classid::bigint << 32 | objid::bigint = {key}
      AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())
)
SELECT string_agg(id, ','), min(name)
FROM holders
WHERE {'ids'} = '' OR id = ANY (string_to_array({'ids'}, ','))
