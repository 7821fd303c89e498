        INSERT INTO {log} (change, member)
        SELECT * FROM (
            SELECT '!', bloomswap_failure
            UNION ALL SELECT '+', pg_catalog.unnest(bloomswap_added)
            UNION ALL SELECT '-', pg_catalog.unnest(bloomswap_removed) WHERE {removals}
        ) AS changes (change, member) WHERE member IS NOT NULL;
