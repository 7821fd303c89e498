package bloomswap

// Version 1 of docs/native-format.md: hashes, headers and key names. No I/O.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

const (
	headerBytes = 32
	endMark     = 0xa5
	maxShards   = 1024
	maxHashes   = 64
	maxBits     = 1<<32 - 512
)

type header struct {
	bits, stamp           uint64
	hashes, shard, shards int
	identity              string // bytes 6 to 31, which the add script compares with the shard's
}

// parseHeader accepts only a valid header, or placeholder, of that shard.
func parseHeader(data string, shard int) (*header, error) {
	if len(data) != headerBytes || !strings.HasPrefix(data, "BSWP") {
		return nil, errors.New("it is not a native filter; check the key and the filter's format")
	}
	raw := []byte(data)
	if raw[4] > 1 {
		return nil, fmt.Errorf("it has format version %d; upgrade this client", raw[4])
	}
	h := &header{
		hashes:   int(raw[6]),
		stamp:    binary.BigEndian.Uint64(raw[8:]),
		bits:     binary.BigEndian.Uint64(raw[16:]),
		shard:    int(binary.BigEndian.Uint32(raw[24:])),
		shards:   int(binary.BigEndian.Uint32(raw[28:])),
		identity: data[6:],
	}
	raw[5] = 0
	clear(raw[8:16])
	sized := h.hashes >= 1 && h.hashes <= maxHashes && h.bits > 0 && h.bits <= maxBits &&
		h.bits%64 == 0 && h.stamp == xxh3.Hash(raw)>>1|1
	placed := h.shard == shard && shard < h.shards && h.shards <= maxShards
	if raw[4] != 1 || raw[7] != 0 || !placed || !(sized || h.isPlaceholder()) {
		return nil, errors.New("its header is damaged; delete the key and rebuild the filter")
	}
	return h, nil
}

func (h *header) isPlaceholder() bool {
	return h.hashes == 0 && h.stamp == 0 && h.bits == 0
}

// offset returns the Redis bit offset of a member's i-th bit.
func (h *header) offset(hash xxh3.Uint128, i int) uint64 {
	x := hash.Lo + uint64(i)*hash.Hi
	position, _ := bits.Mul64((x^x>>32)*0x9e3779b97f4a7c15, h.bits)
	return 8*headerBytes + position
}

func shardOf(hash xxh3.Uint128, shards int) int {
	shard, _ := bits.Mul64(hash.Hi, uint64(shards))
	return int(shard)
}

func shardKey(key string, shard int) string {
	if shard == 0 {
		return key
	}
	return key + ":shard:" + strconv.Itoa(shard)
}

// journalKey names a shard's journal, with a hash tag that puts it in the shard's cluster slot.
func journalKey(shardKey string) string {
	_, rest, _ := strings.Cut(shardKey, "{")
	tag, _, closed := strings.Cut(rest, "}")
	if !closed || tag == "" {
		tag = shardKey
	}
	if strings.Contains(tag, "}") {
		number, wanted := 0, slot(tag)
		for slot(strconv.Itoa(number)) != wanted {
			number++
		}
		tag = strconv.Itoa(number)
	}
	return "bloomswap:{" + tag + "}:" + shardKey + ":journal"
}

// slot is CRC-16/XMODEM modulo 16384, which go-redis keeps in an internal package.
func slot(tag string) uint16 {
	var crc uint16
	for _, b := range []byte(tag) {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return crc % 16384
}
