// Package bloomswap is the client of the native Bloom filters that bloomswap builds in Redis. An
// application asks a [Filter] before it queries the database, and tells it of each member that it
// inserts.
package bloomswap

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/zeebo/xxh3"
)

//go:embed add.lua
var addScript string

const (
	added        = int64(1) // the replies of the add script
	wantsJournal = int64(2)

	// Each command is short, so that Redis can serve others between two of them.
	offsetsPerLookup   = 1024
	membersPerAdd      = 62 // at 64 hashes, under the 3,999 arguments that some services take
	membersPerPipeline = 1024
	attempts           = 5
)

// An Answer is what a filter says of a member. Only Absent allows the query to be skipped.
type Answer int

const (
	// Unavailable means that Redis failed, or that the filter is missing, damaged or not yet built.
	Unavailable Answer = iota
	// Maybe means that the member is present, or is a false positive.
	Maybe
	// Absent means that the member is certainly not there.
	Absent
)

func (a Answer) String() string {
	return map[Answer]string{Unavailable: "unavailable", Maybe: "maybe", Absent: "absent"}[a]
}

// A Filter is the native filter at one Redis key. Goroutines may share it.
type Filter[M Member] struct {
	client  redis.UniversalClient
	shards  *shards
	timeout time.Duration
}

// An entry is a member on its way through a call.
type entry struct {
	hash   xxh3.Uint128
	answer Answer
	err    error
}

// New returns the filter at key, whose members are of type M. It sends nothing to Redis, and fails
// only for arguments that could give a wrong answer.
func New[M Member](client redis.UniversalClient, key string) (*Filter[M], error) {
	if key == "" {
		return nil, errors.New("bloomswap: the key is empty: pass the filter's key from bloomswap.yaml")
	}
	if err := cmp.Or(checkClient(client), checkMemberType[M]()); err != nil {
		return nil, err
	}
	return &Filter[M]{client, &shards{key: key}, time.Second}, nil
}

// WithTimeout returns a copy that waits this long for a reply from Redis, in place of one second.
// It panics if the timeout is not positive.
func (f *Filter[M]) WithTimeout(timeout time.Duration) *Filter[M] {
	if timeout <= 0 {
		panic("bloomswap: the timeout must be positive")
	}
	return &Filter[M]{f.client, f.shards, timeout}
}

// MayContain is false only if the member is certainly absent.
func (f *Filter[M]) MayContain(ctx context.Context, member M) bool {
	return f.MayContainMany(ctx, []M{member})[0]
}

// MayContainMany is [Filter.MayContain] for each member, in order.
func (f *Filter[M]) MayContainMany(ctx context.Context, members []M) []bool {
	found := make([]bool, len(members))
	for i, e := range f.run(ctx, members, f.lookUp, false) {
		found[i] = e.answer != Absent
	}
	return found
}

// Contains returns an error exactly when the answer is Unavailable, to say why.
func (f *Filter[M]) Contains(ctx context.Context, member M) (Answer, error) {
	answers, err := f.ContainsMany(ctx, []M{member})
	return answers[0], err
}

// ContainsMany answers for each member, in order, even when it returns an error. The error is the
// reason for the first Unavailable.
func (f *Filter[M]) ContainsMany(ctx context.Context, members []M) (answers []Answer, err error) {
	for _, e := range f.run(ctx, members, f.lookUp, false) {
		answers, err = append(answers, e.answer), cmp.Or(err, e.err)
	}
	return answers, err
}

// Add returns false and no error if the filter, or the member's shard, does not exist. That does no
// harm: the member is Unavailable until the next build reads it from the table.
//
// After an error the member may read as absent, so add it again or roll its row back. Repeating an
// add is safe.
func (f *Filter[M]) Add(ctx context.Context, member M) (bool, error) {
	return f.AddMany(ctx, []M{member})
}

// AddMany adds all that it can, and returns the worst result of [Filter.Add] among the members.
func (f *Filter[M]) AddMany(ctx context.Context, members []M) (bool, error) {
	all := true
	for _, e := range f.run(ctx, members, f.add, true) {
		if e.err != nil && !errors.Is(e.err, errMissing) {
			return false, e.err
		}
		all = all && e.err == nil
	}
	return all, nil
}

// run gives work each shard's members, and again those that it hands back because their header was
// out of date.
func (f *Filter[M]) run(
	ctx context.Context, members []M, work func(*call, []*group) []*group, adding bool,
) []*entry {
	c := &call{ctx, f.client, f.timeout, map[string]error{}}
	entries := make([]*entry, len(members))
	for i, member := range members {
		entries[i] = &entry{hash: xxh3.Hash128(encode(member))}
	}
	for _, pending := range split(entries, membersPerPipeline) {
		for attempt := 1; len(pending) > 0; attempt++ {
			var usable []*group
			for _, g := range f.shards.route(c, pending, adding) {
				if g.err == nil {
					usable = append(usable, g)
				}
				for _, e := range g.entries {
					e.err = g.err
				}
			}
			pending = nil
			for _, stale := range work(c, usable) {
				f.shards.forget(stale.header)
				if attempt < attempts {
					pending = append(pending, stale.entries...)
				} else {
					f.fail(stale, errors.New("its header keeps changing; try again"))
				}
			}
		}
	}
	return entries
}

func (f *Filter[M]) lookUp(c *call, groups []*group) (stale []*group) {
	var batches []*group
	var commands []*command
	for _, g := range groups {
		if g.header.isPlaceholder() {
			f.fail(g, errors.New("its build has not finished"))
			continue
		}
		for _, batch := range g.split(offsetsPerLookup / g.header.hashes) {
			batches, commands = append(batches, batch), append(commands, f.lookupCommand(batch))
		}
	}
	c.send(commands)
	for i, batch := range batches {
		h := batch.header
		switch reply, _ := commands[i].reply.([]any); {
		case commands[i].err != nil || len(reply) != 2+h.hashes*len(batch.entries):
			f.fail(batch, cmp.Or(commands[i].err, errors.New("the reply is not that of BITFIELD_RO")))
		case reply[0] != int64(h.stamp):
			stale = append(stale, batch)
		case reply[1] != int64(endMark):
			f.fail(batch, errors.New("it was cut short; rebuild the filter"))
		default:
			for j, bits := range split(reply[2:], h.hashes) {
				batch.entries[j].answer = Maybe
				if slices.Contains(bits, any(int64(0))) {
					batch.entries[j].answer = Absent
				}
			}
		}
	}
	return stale
}

func (f *Filter[M]) add(c *call, groups []*group) (stale []*group) {
	var batches []*group
	for _, g := range groups {
		batches = append(batches, g.split(membersPerAdd)...)
	}
	for _, withJournal := range []bool{false, true} {
		var commands []*command
		for _, batch := range batches {
			commands = append(commands, f.addCommand(batch, withJournal))
		}
		c.send(commands)
		var again []*group
		for i, batch := range batches {
			switch cmd := commands[i]; {
			case cmd.err != nil:
				f.fail(batch, cmd.err)
			case cmd.reply == wantsJournal && !withJournal:
				again = append(again, batch)
			case cmd.reply != added:
				stale = append(stale, batch)
			}
		}
		batches = again
	}
	return stale
}

func (f *Filter[M]) lookupCommand(batch *group) *command {
	h, key := batch.header, shardKey(f.shards.key, batch.shard)
	args := []any{"BITFIELD_RO", key, "GET", "i64", 64, "GET", "u8", 8*headerBytes + h.bits}
	for _, e := range batch.entries {
		for i := range h.hashes {
			args = append(args, "GET", "u1", h.offset(e.hash, i))
		}
	}
	return &command{key: key, args: args}
}

func (f *Filter[M]) addCommand(batch *group, withJournal bool) *command {
	h, key := batch.header, shardKey(f.shards.key, batch.shard)
	args := []any{"EVAL", addScript, 1, key}
	if withJournal {
		args = []any{"EVAL", addScript, 2, key, journalKey(key)}
	}
	var hashes []byte
	var offsets []any
	for _, e := range batch.entries {
		canonical := e.hash.Bytes()
		hashes = append(hashes, canonical[:]...)
		for i := range h.hashes {
			offsets = append(offsets, h.offset(e.hash, i))
		}
	}
	return &command{key: key, args: append(append(args, h.identity, hashes), offsets...)}
}

func (f *Filter[M]) fail(g *group, err error) {
	err = f.shards.problem(g.shard, err)
	for _, e := range g.entries {
		e.err = err
	}
}

func (g *group) split(size int) (batches []*group) {
	for _, entries := range split(g.entries, size) {
		batches = append(batches, &group{shard: g.shard, header: g.header, entries: entries})
	}
	return batches
}

func split[T any](items []T, size int) (parts [][]T) {
	for start := 0; start < len(items); start += size {
		parts = append(parts, items[start:min(start+size, len(items))])
	}
	return parts
}
