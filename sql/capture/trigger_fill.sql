-- The function's text: `template` with its holes filled from the JSON object `holes`. The hole
-- `bound` gets all of that object.
        (SELECT string_agg(CASE WHEN place % 2 = 1 THEN piece
                                WHEN piece = 'bound' THEN holes::text
                                ELSE holes->>piece END, '' ORDER BY place)
         FROM string_to_table(template, '$bloomswap_hole$') WITH ORDINALITY AS pieces (piece, place))
