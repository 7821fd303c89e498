package bloomswap

// Finds each member's shard, and caches the headers.

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

var errMissing = errors.New("it does not exist; build the filter")

// A layout has a place for each shard's header. It is replaced whole when the number of shards
// changes, so that no call sees a header beside another count.
type layout []atomic.Pointer[header]

type shards struct {
	key         string
	layout      atomic.Pointer[layout]
	emptySearch atomic.Pointer[time.Time] // when every possible shard was last found missing
}

// A group is some members of one shard, with its header or the reason why there is none.
type group struct {
	shard   int
	header  *header
	err     error
	entries []*entry
}

// route groups members by shard. A header may be out of date: each command checks its own.
func (s *shards) route(c *call, entries []*entry, adding bool) []*group {
	known := s.layout.Load()
	if known == nil {
		var err error
		if known, err = s.count(c, adding); err != nil {
			return []*group{{err: err, entries: entries}}
		}
	}
	groups, suspects := s.group(c, *known, entries)
	if len(suspects) == 0 {
		return groups
	}
	fresh, err := s.count(c, false)
	if err == nil && len(*fresh) != len(*known) {
		groups, _ = s.group(c, *fresh, entries)
	} else if err != nil && !errors.Is(err, errMissing) {
		for _, g := range suspects { // These members may belong to a shard that exists.
			g.err = err
		}
	}
	return groups
}

// group also returns the groups whose shard suggests that the filter was rebuilt with another count.
func (s *shards) group(c *call, known layout, entries []*entry) (groups, suspects []*group) {
	byShard := map[int]*group{}
	var unread []*group
	for _, e := range entries {
		shard := shardOf(e.hash, len(known))
		g := byShard[shard]
		if g == nil {
			g = &group{shard: shard, header: known[shard].Load()}
			byShard[shard], groups = g, append(groups, g)
			if g.header == nil {
				unread = append(unread, g)
			}
		}
		g.entries = append(g.entries, e)
	}
	s.read(c, unread)
	for _, g := range unread {
		switch {
		case errors.Is(g.err, errMissing):
			suspects = append(suspects, g)
		case g.err == nil && g.header.shards != len(known):
			g.err = s.problem(g.shard, fmt.Errorf(
				"it is one of %d shards, not of %d; delete and rebuild", g.header.shards, len(known)))
			suspects = append(suspects, g)
		case g.err == nil && !g.header.isPlaceholder():
			known[g.shard].Store(g.header)
		}
	}
	return groups, suspects
}

// count reads the number of shards. If that fails, the cached one stays. An add searches every
// possible shard, since other clients may still be reading any that an eviction has left.
func (s *shards) count(c *call, search bool) (*layout, error) {
	ends := []int{1, 8}
	if last := s.emptySearch.Load(); search && (last == nil || time.Since(*last) > time.Second) {
		ends = append(ends, maxShards)
	}
	shard := 0
	for _, end := range ends {
		var places []*group
		for ; shard < end; shard++ {
			places = append(places, &group{shard: shard})
		}
		s.read(c, places)
		var failure error
		for _, place := range places {
			if place.err == nil {
				return s.adopt(place.header.shards), nil
			} else if failure == nil && !errors.Is(place.err, errMissing) {
				failure = place.err
			}
		}
		if failure != nil {
			return nil, failure
		}
	}
	if now := time.Now(); shard == maxShards {
		s.emptySearch.Store(&now)
	}
	return nil, s.problem(0, errMissing)
}

func (s *shards) adopt(count int) *layout {
	if known := s.layout.Load(); known != nil && len(*known) == count {
		return known
	}
	fresh := make(layout, count)
	s.layout.Store(&fresh)
	return &fresh
}

func (s *shards) forget(stale *header) {
	if known := *s.layout.Load(); stale.shard < len(known) {
		known[stale.shard].CompareAndSwap(stale, nil)
	}
}

// read fills in each group's header or error.
func (s *shards) read(c *call, groups []*group) {
	commands := make([]*command, len(groups))
	for i, g := range groups {
		key := shardKey(s.key, g.shard)
		commands[i] = &command{key: key, args: []any{"GETRANGE", key, 0, headerBytes - 1}}
	}
	c.send(commands)
	for i, g := range groups {
		err := commands[i].err
		if data, isString := commands[i].reply.(string); err == nil && isString && data == "" {
			err = errMissing
		} else if err == nil {
			g.header, err = parseHeader(data, g.shard)
		}
		if err != nil {
			g.err = s.problem(g.shard, err)
		}
	}
}

func (s *shards) problem(shard int, err error) error {
	return fmt.Errorf("bloomswap: key %q: %w", shardKey(s.key, shard), err)
}
