-- The members in the {step} pages from bloomswap_page on.
FROM (
    SELECT {member} FROM {from}
    WHERE ctid >= pg_catalog.format('(%s,0)', bloomswap_page)::pg_catalog.tid
      -- The table's last slice is left open.
      AND ctid < pg_catalog.format('(%s,0)', CASE WHEN bloomswap_page + {step} < {pages}
                                                  THEN bloomswap_page + {step}
                                                  ELSE 4294967295 END)::pg_catalog.tid
      AND {where}
) AS members (bloomswap_member)
