package bloomswap

import (
	"fmt"
	"reflect"
	"strconv"
)

// A Member is a value of the filter's column: a string for text, bytes for bytea, an integer, or a
// UUID such as that of github.com/google/uuid. For any other column type, pass the text that
// PostgreSQL prints.
type Member interface {
	~string | ~[]byte | ~[16]byte |
		~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// checkMemberType refuses an array that is not a UUID. An MD5 sum and a ULID have 16 bytes too,
// and there is no telling how a column holds those.
func checkMemberType[M Member]() error {
	var zero M
	isArray := reflect.TypeOf(zero).Kind() == reflect.Array
	if isArray && fmt.Sprint(zero) != "00000000-0000-0000-0000-000000000000" {
		return fmt.Errorf("bloomswap: %T is not a UUID: use []byte for bytea, or else string", zero)
	}
	return nil
}

// encode returns the bytes that PostgreSQL gives for the same value.
func encode[M Member](member M) []byte {
	switch value := reflect.ValueOf(member); {
	case value.CanInt():
		return strconv.AppendInt(nil, value.Int(), 10)
	case value.CanUint():
		return strconv.AppendUint(nil, value.Uint(), 10)
	case value.Kind() == reflect.String:
		return []byte(value.String())
	case value.Kind() == reflect.Slice:
		return value.Bytes()
	default:
		id := value.Convert(reflect.TypeFor[[16]byte]()).Interface().([16]byte)
		return fmt.Appendf(nil, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	}
}
