-- Each name between two marks is a hole, which trigger_fill.sql fills with what trigger_bind.sql
-- found. Functions and operators are qualified wherever another could be the better match. What is
-- installed has no comments, since migration tools strip them.
#variable_conflict use_column
DECLARE
    -- A `where` that is not immutable may hold for a row by the time that the application adds it.
    -- So it is passed over, unless the member cannot be computed without it.
    bloomswap_exact boolean := $bloomswap_hole$exact$bloomswap_hole$;
    bloomswap_added bytea[];
    bloomswap_removed bytea[];
    bloomswap_failure bytea;
    bloomswap_fenced boolean;
    bloomswap_switch bigint;
BEGIN
    LOOP
        -- Nothing in this block writes, or every row would use up a subtransaction id.
        BEGIN
            -- A copy of the table, as in a cloned schema, has the trigger too. And a role with
            -- EXECUTE could put it on a table whose types run its own code.
            IF coalesce(pg_catalog.pg_partition_root(TG_RELID), TG_RELID)
               <> {'from'}::pg_catalog.regclass THEN
                IF TG_RELID NOT IN ({tree} TABLE tree) THEN
                    RETURN NULL;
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

    -- Any role can take an advisory lock, so the locks only say when to look at the switch, which
    -- only a worker can set. Its high bits give the time until which to log, and its low 20 bits how
    -- long to wait for the fence, both in milliseconds. The fence's lock is taken first, so that a
    -- worker that has just set the switch can wait for those who found it off.
    bloomswap_fenced := NOT pg_catalog.pg_try_advisory_xact_lock_shared({fence_key});
    BEGIN
        bloomswap_switch := coalesce(pg_catalog.pg_sequence_last_value({'switch'}), 0);
        IF bloomswap_switch = 0::bigint AND NOT bloomswap_fenced THEN
            RETURN NULL;
        END IF;
        IF (bloomswap_switch >> 20)::float8
           < 1000::float8 * pg_catalog.date_part('epoch'::text, pg_catalog.clock_timestamp()) THEN
            RAISE lock_not_available;
        END IF;
        IF bloomswap_fenced THEN
            PERFORM pg_catalog.set_config('lock_timeout', (bloomswap_switch & 1048575::bigint)::text,
                                          true);
            PERFORM pg_catalog.pg_advisory_xact_lock_shared({fence_key});
            PERFORM pg_catalog.set_config('lock_timeout', '0', true);
        END IF;
    EXCEPTION WHEN OTHERS OR assert_failure THEN
        -- The write goes on, no later one waits, and the worker learns that its log has a gap.
        BEGIN
            PERFORM pg_catalog.nextval({'gaps'}), pg_catalog.setval({'switch'}, 0);
        EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN
            NULL;
        END;
        RETURN NULL;
    END;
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
    -- Never reached. It tells trigger_check.sql what this function was made from.
    PERFORM 'bloomswap capture, version {version}', 'config {digest}',
            $bloomswap_bound$$bloomswap_hole$bound$bloomswap_hole$$bloomswap_bound$;
END
