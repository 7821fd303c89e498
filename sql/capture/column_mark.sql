-- How far the column has got, and that less the overlap; NULL for an empty source.
SELECT mark, mark - {overlap} FROM (SELECT {mark}) AS marks (mark)
