{fence}
FETCH {rows} FROM changes
