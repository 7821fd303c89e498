-- The key of the advisory lock by which workers know each other's transactions. A connection's name
-- would not do: a pooler leaves it on a backend that goes on to serve the application.
7092165973412771696
