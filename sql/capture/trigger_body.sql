-- Each name between two marks is a hole, which trigger_install.sql fills with what trigger_bind.sql
-- found. Functions and operators are qualified wherever another could be the better match.
/* bloomswap capture, version {version}
   config: {digest}
   the same under any settings: /*$bloomswap*/portable/*$bloomswap*/ */
#variable_conflict use_column
DECLARE
    -- A `where` that is not immutable may hold for a row by the time that the application adds it.
    -- So it is passed over, unless the member cannot be computed without it.
    bloomswap_exact boolean := /*$bloomswap*/exact/*$bloomswap*/;
    bloomswap_added bytea[];
    bloomswap_removed bytea[];
    bloomswap_failure bytea;
BEGIN
    LOOP
        -- Nothing in this block writes, or every row would use up a subtransaction id.
        BEGIN
            -- A role with EXECUTE could put this function on a table whose types run its own code.
            IF coalesce(pg_catalog.pg_partition_root(TG_RELID), TG_RELID)
               <> {'from'}::pg_catalog.regclass THEN
                IF TG_RELID NOT IN ({tree} TABLE tree) THEN
                    RAISE insufficient_privilege;
                END IF;
            END IF;
            IF TG_OP = 'UPDATE' AND NOT bloomswap_exact THEN
                IF ({new_inputs}) OPERATOR(pg_catalog.*=) ({old_inputs}) THEN
                    RETURN NULL;
                END IF;
            END IF;
            IF TG_OP <> 'DELETE' THEN
                bloomswap_added := ARRAY({new_members});
            END IF;
            IF TG_OP <> 'INSERT' AND bloomswap_exact THEN
                bloomswap_removed := ARRAY({old_members});
            END IF;
            IF coalesce(bloomswap_added, '{}')
               OPERATOR(pg_catalog.=) coalesce(bloomswap_removed, '{}') THEN
                RETURN NULL;
            END IF;
            EXIT;
        EXCEPTION WHEN OTHERS OR assert_failure THEN
            IF bloomswap_exact THEN
                bloomswap_failure := pg_catalog.convert_to(SQLSTATE, 'UTF8');
                EXIT;
            END IF;
            bloomswap_exact := true;
        END;
    END LOOP;

    -- The fence. The worker holds it for the instant of the swap.
    PERFORM pg_catalog.pg_advisory_xact_lock_shared({fence_key});
    -- The capture may have ended, and the log been emptied, since this row was written.
    IF pg_catalog.pg_try_advisory_xact_lock_shared({capture_key}) THEN
        RETURN NULL;
    END IF;

    -- A transaction's first entry is guarded. Its lock then keeps the log as it is for the others.
    IF pg_catalog.current_setting('bloomswap.log_{capture_key}', true) = 'open' THEN
-- include: log_insert.sql
        RETURN NULL;
    END IF;
    BEGIN
        -- To wait here for a migration that goes on to our table would be a deadlock.
        LOCK TABLE {log} IN ROW EXCLUSIVE MODE NOWAIT;
-- include: log_insert.sql
        PERFORM pg_catalog.set_config('bloomswap.log_{capture_key}', 'open', true);
    EXCEPTION WHEN OTHERS OR assert_failure THEN
        -- The write goes on, and the worker learns that its log has a gap.
        BEGIN
            PERFORM pg_catalog.nextval({'gaps'});
        EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN
            -- It learns of this from trigger_identity.sql.
            NULL;
        END;
    END;
    RETURN NULL;
END
