-- Part of a try: see try_again.sql. Locks the array `tables` in `mode`.
            /* This lock holds no writer, and makes autovacuum give way. */
            SET LOCAL lock_timeout = '2s';
            FOREACH locked IN ARRAY tables LOOP
                EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', locked);
            END LOOP;
            /* Writers queue behind these, so together they get {wait_ms} ms. */
            try_ends := clock_timestamp() + interval '{wait_ms} ms';
            FOREACH locked IN ARRAY tables LOOP
                PERFORM set_config('lock_timeout', greatest(
                    1, ceil(1000 * extract(epoch FROM try_ends - clock_timestamp())))::text, true);
                EXECUTE format('LOCK TABLE ONLY %s IN %s MODE', locked, mode);
            END LOOP;
