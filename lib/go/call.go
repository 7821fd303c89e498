package bloomswap

// All that touches go-redis.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

var errReplica = errors.New("the server is a replica; point the client at the primary")

// A command holds its own reply, or the reason why it has none.
type command struct {
	key   string
	args  []any
	reply any
	err   error
}

// checkClient refuses a client whose replies might not be those of the key's primary.
func checkClient(client redis.UniversalClient) error {
	switch client := client.(type) {
	case *redis.Client:
		return nil
	case *redis.ClusterClient:
		if options := client.Options(); options.ReadOnly || options.ClusterSlots != nil {
			return errors.New("bloomswap: a replica can miss a recent add: pass a cluster client " +
				"without ReadOnly, RouteByLatency, RouteRandomly or ClusterSlots, " +
				"or use NewFailoverClient for Sentinel")
		}
		return nil
	default:
		return fmt.Errorf("bloomswap: pass a *redis.Client or a *redis.ClusterClient, not %T", client)
	}
}

// A call is the round trips of one lookup or add, which together wait out about one timeout.
type call struct {
	ctx    context.Context
	client redis.UniversalClient
	wait   time.Duration
	failed map[string]error // a key that has failed is not asked again
}

// send fills in each command's reply or error.
//
// By default go-redis retries, and ignores a context's deadline while it reads. So each pipeline
// runs in a goroutine that can be left behind. In a cluster each key has its own, so that a silent
// node holds up only its own shards.
func (c *call) send(commands []*command) {
	if len(commands) == 0 {
		return
	}
	_, clustered := c.client.(*redis.ClusterClient)
	pipelines := map[string][]*command{}
	for _, cmd := range commands {
		if cmd.err = c.failed[cmd.key]; cmd.err != nil {
			continue
		}
		name := ""
		if clustered {
			name = cmd.key
		}
		pipelines[name] = append(pipelines[name], cmd)
	}

	ctx, cancel := context.WithTimeout(c.ctx, c.wait)
	defer cancel()
	done := make(chan func(), len(pipelines))
	for name, pipeline := range pipelines {
		go func() {
			results, err := exchange(ctx, c.client, pipeline, !clustered)
			done <- func() { // Only the caller's goroutine may write to the commands.
				c.record(pipeline, results, err)
				delete(pipelines, name)
			}
		}()
	}
	for len(pipelines) > 0 {
		select {
		case finish := <-done:
			finish()
		case <-ctx.Done():
			for _, pipeline := range pipelines {
				c.record(pipeline, nil, fmt.Errorf("no reply from Redis: %w", ctx.Err()))
			}
			// Other nodes may still answer, but all further waits add up to a third of this one.
			c.wait /= 4
			return
		}
	}
}

func (c *call) record(pipeline []*command, results []*redis.Cmd, err error) {
	for i, cmd := range pipeline {
		if cmd.err = err; err == nil {
			cmd.reply, cmd.err = results[i].Result()
		}
		if cmd.err != nil {
			c.failed[cmd.key] = cmd.err
		}
	}
}

// exchange runs one pipeline. A demoted primary keeps its connections and answers reads, so outside
// a cluster the pipeline ends with HELLO, which tells the role and needs no permission.
func exchange(
	ctx context.Context, client redis.UniversalClient, commands []*command, checkRole bool,
) ([]*redis.Cmd, error) {
	pipe := client.Pipeline()
	results := make([]*redis.Cmd, len(commands))
	for i, cmd := range commands {
		results[i] = pipe.Do(ctx, cmd.args...)
	}
	var hello *redis.Cmd
	if checkRole {
		hello = pipe.Do(ctx, "HELLO")
	}
	if _, err := pipe.Exec(ctx); err != nil && !isFromRedis(err) {
		return nil, err
	}
	if hello == nil {
		return results, nil
	}
	if err := hello.Err(); err != nil && !isFromRedis(err) { // A proxy may not know HELLO.
		return nil, err
	}
	if role := roleIn(hello.Val()); role == "replica" || role == "slave" {
		// The pool hands out the connection that it got back last. Once Redis has closed that
		// one, go-redis dials again, and the address may by then lead to the new primary.
		_, _ = client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			return pipe.Do(ctx, "QUIT").Err()
		})
		return nil, errReplica
	}
	return results, nil
}

func isFromRedis(err error) bool {
	var reply redis.Error
	return errors.As(err, &reply)
}

func roleIn(hello any) any {
	if fields, ok := hello.(map[any]any); ok {
		return fields["role"]
	}
	for fields, _ := hello.([]any); len(fields) >= 2; fields = fields[2:] {
		if fields[0] == "role" {
			return fields[1]
		}
	}
	return nil
}
