package bloomswap;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import java.math.BigInteger;
import java.util.UUID;

/** A member's XXH3, and the shard and the bits that follow from it. */
record Hash(long high, long low) {
  /** Hashes the bytes that PostgreSQL gives for the same value. */
  static Hash of(Object member) {
    boolean printsAsPostgres =
        member instanceof String
            || member instanceof UUID
            || member instanceof Long
            || member instanceof Integer
            || member instanceof Short
            || member instanceof BigInteger;
    if (!printsAsPostgres && !(member instanceof byte[])) {
      throw new IllegalArgumentException(
          "a member is a String, byte[], integer or UUID, not "
              + (member == null ? null : member.getClass().getName())
              + ": pass the text that PostgreSQL prints for it");
    }
    byte[] data = member instanceof byte[] bytes ? bytes : member.toString().getBytes(UTF_8);
    HashValue128 hash = Hashing.xxh3_128().hashBytesTo128Bits(data);
    return new Hash(hash.getMostSignificantBits(), hash.getLeastSignificantBits());
  }

  int shard(int shards) {
    return (int) scale(high, shards);
  }

  /** Returns the Redis bit offset of the member's i-th bit, in a shard of so many bits. */
  long offset(int i, long bits) {
    long x = low + i * high;
    return 8 * Header.BYTES + scale((x ^ x >>> 32) * 0x9e3779b97f4a7c15L, bits);
  }

  /** Returns the high half of an unsigned product, which Java 17 has no method for. */
  private static long scale(long unsigned, long range) {
    return Math.multiplyHigh(unsigned, range) + (unsigned >> 63 & range);
  }
}
