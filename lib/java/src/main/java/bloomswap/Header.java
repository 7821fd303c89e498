package bloomswap;

import com.dynatrace.hash4j.hashing.Hashing;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A shard's header. The identity is its bytes 6 to 31, which the add script compares. */
record Header(int hashes, long stamp, long bits, int shards, byte[] identity) {
  static final int BYTES = 32;
  static final int MAX_SHARDS = 1024;
  private static final int MAGIC = 0x42535750; // BSWP
  private static final int MAX_HASHES = 64;
  private static final long MAX_BITS = (1L << 32) - 512;

  /**
   * Throws IllegalArgumentException unless this is a valid header, or placeholder, of the shard.
   */
  static Header parse(byte[] data, int shard) {
    ByteBuffer raw = ByteBuffer.wrap(data.clone());
    if (data.length != BYTES || raw.getInt(0) != MAGIC) {
      throw new IllegalArgumentException(
          "it is not a native filter; check the key and the filter's format");
    }
    int version = Byte.toUnsignedInt(data[4]);
    if (version > 1) {
      throw new IllegalArgumentException(
          "it has format version " + version + "; upgrade this client");
    }
    byte[] identity = Arrays.copyOfRange(data, 6, BYTES);
    Header h = new Header(data[6], raw.getLong(8), raw.getLong(16), raw.getInt(28), identity);
    byte[] zeroed = raw.put(5, (byte) 0).putLong(8, 0).array();
    boolean stamped = h.stamp == (Hashing.xxh3_64().hashBytesToLong(zeroed) >>> 1 | 1);
    boolean sized = h.hashes >= 1 && h.hashes <= MAX_HASHES && h.bits > 0 && h.bits <= MAX_BITS;
    boolean shaped = h.isPlaceholder() || stamped && sized && h.bits % 64 == 0;
    boolean placed = raw.getInt(24) == shard && shard < h.shards && h.shards <= MAX_SHARDS;
    if (version != 1 || data[7] != 0 || !shaped || !placed) {
      throw new IllegalArgumentException(
          "its header is damaged; delete the key and rebuild the filter");
    }
    return h;
  }

  boolean isPlaceholder() {
    return hashes == 0 && stamp == 0 && bits == 0;
  }
}
