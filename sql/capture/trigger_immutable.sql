-- PostgreSQL tells whether an expression is immutable only to someone who tries to index it.
/* `follow` counts a row out by the same member that counted it in, so that must not change. */
    DECLARE
        old_path text := pg_catalog.current_setting('search_path');
    BEGIN
        {search_path}
        CREATE TEMPORARY TABLE {"name"} (LIKE {from});
        CREATE INDEX ON pg_temp.{"name"} (({member} IS NULL)) WHERE {where};
        DROP TABLE pg_temp.{"name"};
        PERFORM pg_catalog.set_config('search_path', old_path, true);
    EXCEPTION WHEN invalid_object_definition OR feature_not_supported THEN
        RAISE invalid_object_definition USING MESSAGE =
            'follow needs `member` and `where` to be immutable, with one member to a row';
    END;
