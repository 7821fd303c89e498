-- The inner query lets the member be a set-returning function, which a cast or a CASE would not.
COPY (
    SELECT {value}
    FROM (SELECT {member} FROM {from} WHERE {where} AND {condition}) AS members (bloomswap_member)
) TO STDOUT (FORMAT binary)
