SELECT CASE WHEN extract(epoch FROM {clock}) > {target} THEN 'caught up' ELSE 'behind' END
