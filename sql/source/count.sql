SELECT count(*) FROM (SELECT {member} FROM {from} WHERE {where}) AS members
