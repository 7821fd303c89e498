-- Functions and operators are qualified wherever one in `public` could be the better match.
/* bloomswap capture, version {version} */
#variable_conflict use_column
DECLARE
    bloomswap_added bytea[] := '{}';
    bloomswap_removed bytea[] := '{}';
    bloomswap_failure text;
BEGIN
    -- Nothing in this block writes, or every row would use up a subtransaction id.
    BEGIN
        IF TG_OP <> 'DELETE' THEN
            bloomswap_added := ARRAY({new_members});
        END IF;
        IF TG_OP <> 'INSERT' THEN
            bloomswap_removed := ARRAY({old_members});
        END IF;
    EXCEPTION WHEN OTHERS OR assert_failure THEN
        bloomswap_failure := SQLSTATE;
    END;
    IF bloomswap_failure IS NULL AND bloomswap_added OPERATOR(pg_catalog.=) bloomswap_removed
       OR pg_catalog.to_regclass({'log'}) IS NULL THEN
        RETURN NULL;
    END IF;

    -- The fence. The worker holds it for the instant of the swap.
    PERFORM pg_catalog.pg_advisory_xact_lock_shared({fence_key});
    IF bloomswap_failure IS NOT NULL THEN
        INSERT INTO {log} (change, member)
        VALUES ('!', pg_catalog.convert_to(bloomswap_failure, 'UTF8'));
        RETURN NULL;
    END IF;
    INSERT INTO {log} (change, member)
    SELECT '+', member FROM pg_catalog.unnest(bloomswap_added) AS member WHERE member IS NOT NULL
    UNION ALL
    SELECT '-', member FROM pg_catalog.unnest(bloomswap_removed) AS member
    WHERE member IS NOT NULL AND {removals};
    RETURN NULL;
END
