FROM (
    SELECT {member} FROM {from}
    WHERE ctid >= '({first},0)' AND ctid < '({end},0)' AND {where}
) AS members (bloomswap_member)
