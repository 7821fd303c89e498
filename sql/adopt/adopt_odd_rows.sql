-- Rows whose member an application may spell in another way: of {kind} 0, those with capitals; of
-- kind 1, those beyond ASCII; of kind 2, those with white space at an end.
SELECT {values} FROM {from}
WHERE CASE {kind}
      WHEN 0 THEN pg_catalog.lower({as_is}::text COLLATE "C") <> {as_is}::text COLLATE "C"
      WHEN 1 THEN pg_catalog.octet_length({as_is}::text) <> pg_catalog.length({as_is}::text)
      ELSE pg_catalog.octet_length({trimmed}) <> pg_catalog.octet_length({as_is}::text)
      END
LIMIT {rows}
