-- The transactions that hold an advisory lock; among {ids} unless that is empty. Only a worker holds
-- one of ours alone.
WITH holders AS (
    SELECT virtualtransaction AS id, mode = 'ExclusiveLock' AS is_worker,
           coalesce('the transaction of process ' || pid, 'a prepared transaction') AS name
    FROM pg_catalog.pg_locks
    WHERE locktype = 'advisory' AND granted AND objsubid = 1
      AND classid::bigint << 32 | objid::bigint = {key}
      AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())
)
SELECT string_agg(id, ','), min(name), count(*), bool_or(is_worker)
FROM holders
WHERE {'ids'} = '' OR id = ANY (string_to_array({'ids'}, ','))
