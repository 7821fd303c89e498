-- Ends "LOOP BEGIN", and what try_declare.sql began. A try that fails lets go of its locks.
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() > tries_end THEN
                RAISE;
            END IF;
            PERFORM pg_sleep(0.05 + random() / 10);
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', old_lock_timeout, true);
    PERFORM set_config('search_path', old_path, true);
END
