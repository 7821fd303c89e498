-- A row for each slice of a range of pages: its first page, its members, and its number of rows.
SELECT bloomswap_page, slice.*
FROM pg_catalog.generate_series({first}::bigint, {end} - 1, {step}) AS bloomswap_page,
LATERAL (
    SELECT {packed}, count(*)
    FROM (
        SELECT {member} FROM {from}
        WHERE ctid >= pg_catalog.format('(%s,0)', bloomswap_page)::pg_catalog.tid
          -- The table's last slice is left open.
          AND ctid < pg_catalog.format('(%s,0)', CASE WHEN bloomswap_page + {step} < {pages}
                                                      THEN bloomswap_page + {step}
                                                      ELSE 4294967295 END)::pg_catalog.tid
          AND {where}
    ) AS members (bloomswap_member)
) AS slice
