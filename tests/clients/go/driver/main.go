// The driver serves the requests that tests/support/clients.py describes, through go-redis.
package main

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"bloomswap"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

var (
	ctx     = context.Background()
	handles sync.Map
)

// A handle has a filter for each type of member, all at one key.
type handle struct {
	client  redis.UniversalClient
	filters map[string]func(command string, members []string) string
	text    *bloomswap.Filter[string]
}

// A refusal is an error of bloomswap.New.
type refusal struct{ error }

type quiet struct{}

func (quiet) Printf(context.Context, string, ...any) {}

func main() {
	redis.SetLogger(quiet{})
	var output sync.Mutex
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<28)
	for lines.Scan() {
		request := strings.Split(lines.Text(), "\t")
		go func() {
			reply := serve(request[1], request[2], request[3:])
			output.Lock()
			defer output.Unlock()
			fmt.Printf("%s\t%s\n", request[0], strings.ReplaceAll(reply, "\n", " "))
		}()
	}
}

func serve(command, name string, args []string) (reply string) {
	defer func() {
		if thrown := recover(); thrown != nil {
			reply = fmt.Sprint("error\t", thrown)
			if _, refused := thrown.(refusal); refused {
				reply = fmt.Sprint("refused\t", thrown)
			}
		}
	}()
	if command == "open" {
		handles.Store(name, open(args))
		return "ok\t"
	}
	found, _ := handles.Load(name)
	h := found.(*handle)
	switch {
	case command == "close":
		go h.client.Close()
		return "ok\t"
	case command == "time":
		return fmt.Sprint("ok\t", h.time(args))
	case len(args) == 0:
		return "ok\t" + h.filters["text"](command, args)
	default:
		kind, _, _ := strings.Cut(args[0], ":")
		return "ok\t" + h.filters[kind](command, args)
	}
}

func connect(topology, url, option string) redis.UniversalClient {
	options := must(redis.ParseURL(url))
	addresses := []string{options.Addr}
	failover := &redis.FailoverOptions{MasterName: "filters", SentinelAddrs: addresses}
	switch {
	case topology == "cluster":
		return redis.NewClusterClient(
			&redis.ClusterOptions{Addrs: addresses, ReadOnly: option == "replica-reads"})
	case topology == "sentinel" && option == "replica-reads":
		return redis.NewFailoverClusterClient(failover)
	case topology == "sentinel":
		return redis.NewFailoverClient(failover)
	case option == "ring":
		return redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"only": options.Addr}})
	case option == "resp2":
		options.Protocol = 2
	case option == "cache": // By name, since the older go-redis has no such field.
		field := reflect.ValueOf(options).Elem().FieldByName("ClientSideCacheConfig")
		field.Set(reflect.New(field.Type().Elem()))
	}
	return redis.NewClient(options)
}

func open(args []string) *handle {
	h := &handle{client: connect(args[0], args[1], args[4])}
	h.filters = map[string]func(string, []string) string{}
	h.text = register(h, args, "text", text)
	register(h, args, "bytes", func(field string) []byte { return []byte(text(field)) })
	register(h, args, "integer", func(field string) int32 { return int32(must(strconv.Atoi(field))) })
	register(h, args, "bigint", func(field string) int64 { return must(strconv.ParseInt(field, 10, 64)) })
	register(h, args, "numeric", func(field string) uint64 { return must(strconv.ParseUint(field, 10, 64)) })
	register(h, args, "uuid", uuid.MustParse)
	if args[4] == "digests" {
		register(h, args, "digest", func(string) (sum [16]byte) { return sum })
	}
	return h
}

func register[M bloomswap.Member](
	h *handle, args []string, kind string, parse func(string) M,
) *bloomswap.Filter[M] {
	filter, err := bloomswap.New[M](h.client, args[2])
	if err != nil {
		panic(refusal{err})
	}
	if timeout := must(strconv.Atoi(args[3])); timeout > 0 {
		filter = filter.WithTimeout(time.Duration(timeout) * time.Millisecond)
	}
	h.filters[kind] = func(command string, fields []string) string {
		results, err := call(filter, command, parseAll(fields, kind, parse))
		words := strings.ReplaceAll(strings.Trim(fmt.Sprint(results), "[]"), " ", ",")
		if err == nil {
			return words + " "
		} else if command == "add" {
			words = "error"
		}
		return words + " " + err.Error()
	}
	return filter
}

func call[M bloomswap.Member](filter *bloomswap.Filter[M], command string, members []M) (any, error) {
	switch one := len(members) == 1; {
	case command == "contains" && one:
		return filter.Contains(ctx, members[0])
	case command == "contains":
		return filter.ContainsMany(ctx, members)
	case command == "may" && one:
		return filter.MayContain(ctx, members[0]), nil
	case command == "may":
		return filter.MayContainMany(ctx, members), nil
	case command == "hurry":
		hurried, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		return filter.ContainsMany(hurried, members)
	case one:
		return filter.Add(ctx, members[0])
	default:
		return filter.AddMany(ctx, members)
	}
}

func (h *handle) time(args []string) float64 {
	size, milliseconds := must(strconv.Atoi(args[0])), must(strconv.Atoi(args[1]))
	members := parseAll(args[2:], "text", text)
	started, done := time.Now(), 0
	for ; time.Since(started).Milliseconds() < int64(milliseconds); done += max(size, 1) {
		switch at := done % len(members); size {
		case 0:
			must(h.client.Get(ctx, "plain").Result())
		case 1:
			must(h.text.Contains(ctx, members[at]))
		default:
			must(h.text.ContainsMany(ctx, members[at:at+size]))
		}
	}
	return float64(done) / time.Since(started).Seconds()
}

func parseAll[M any](fields []string, kind string, parse func(string) M) (members []M) {
	for _, field := range fields {
		value, same := strings.CutPrefix(field, kind+":")
		if !same {
			panic(errors.New("the members of one call must be of one type"))
		}
		members = append(members, parse(value))
	}
	return members
}

func text(field string) string {
	return string(must(hex.DecodeString(field)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
