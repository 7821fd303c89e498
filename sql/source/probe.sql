-- Takes the locks, checks the privileges and tells the member's type, without reading a row.
SELECT {member} FROM {from} WHERE {where} LIMIT 0
