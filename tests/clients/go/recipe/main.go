//go:build recipe

// The rest of an application. test_web_recipes.py appends the handlers of docs/recipes.md.
package main

import (
	"context"
	"log"
	"net/http"
	"os"

	"bloomswap"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
)

func main() {
	client := redis.NewClient(must(redis.ParseURL(os.Getenv("REDIS_URL"))))
	s := server{
		db:        must(pgxpool.New(context.Background(), os.Getenv("DATABASE_URL"))),
		usernames: must(bloomswap.New[string](client, "bf:users")),
	}
	http.HandleFunc("POST /users/{name}", s.register)
	http.HandleFunc("GET /users/{name}", s.find)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
