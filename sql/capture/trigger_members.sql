-- The bytes of the members of one row, which is {row}: OLD or NEW.

                SELECT {bytes}
                FROM (SELECT {member} FROM (SELECT {row}.*) AS {"name"} WHERE {where})
                    AS members (bloomswap_member)
