SELECT CASE WHEN extract(epoch FROM {clock}) > {goal} THEN 'caught up' ELSE 'behind' END
