-- Makes PostgreSQL take the fence down by itself {left_ms} after this message arrived: whether a
-- statement is slow, the worker is silent, or it has stopped reading its socket.
SELECT set_config('statement_timeout', left_ms, true),
       set_config('idle_in_transaction_session_timeout', left_ms, true),
       set_config('tcp_user_timeout', left_ms, true)
FROM CAST(greatest(1, ceil({left_ms} - 1000 * extract(epoch FROM clock_timestamp()
                                                                 - statement_timestamp())))
          AS text) AS left_ms;
