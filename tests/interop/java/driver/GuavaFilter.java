package driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** Guava's own BloomFilter. */
final class GuavaFilter implements Filter {
    /** The strategy, the number of hashes and the number of words. */
    private static final int HEADER_BYTES = 6;

    private final BloomFilter<Object> filter;

    /** Only a serialized filter can choose its strategy, by its first byte. */
    GuavaFilter(boolean wide, Funnel<Object> funnel, long capacity, double errorRate)
            throws IOException {
        byte[] empty = serialize(BloomFilter.create(funnel, capacity, errorRate));
        empty[0] = (byte) (wide ? 1 : 0);
        filter = BloomFilter.readFrom(new ByteArrayInputStream(empty), funnel);
    }

    static Funnel<Object> funnel(String name) {
        Funnel<CharSequence> utf8 = Funnels.stringFunnel(UTF_8);
        return switch (name) {
            case "string" -> (value, sink) -> utf8.funnel(value.toString(), sink);
            case "string_twice" -> (value, sink) ->
                    sink.putString(value.toString(), UTF_8).putString(value.toString(), UTF_8);
            case "unencoded_chars" -> (value, sink) ->
                    Funnels.unencodedCharsFunnel().funnel(value.toString(), sink);
            case "long" -> (value, sink) -> Funnels.longFunnel().funnel((Long) value, sink);
            case "integer" -> (value, sink) ->
                    Funnels.integerFunnel().funnel((Integer) value, sink);
            case "bytes" -> (value, sink) -> Funnels.byteArrayFunnel().funnel((byte[]) value, sink);
            default -> throw new IllegalArgumentException("no funnel " + name);
        };
    }

    private static byte[] serialize(BloomFilter<Object> filter) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        filter.writeTo(out);
        return out.toByteArray();
    }

    @Override
    public void add(List<Object> members) {
        members.forEach(filter::put);
    }

    @Override
    public boolean contains(Object member) {
        return filter.mightContain(member);
    }

    /** Guava counts from the low end of each word, and SETBIT from the high end. */
    @Override
    public byte[] bits() throws IOException {
        ByteBuffer words = ByteBuffer.wrap(serialize(filter)).position(HEADER_BYTES);
        ByteBuffer bits = ByteBuffer.allocate(words.remaining());
        while (words.hasRemaining()) {
            bits.putLong(Long.reverse(words.getLong()));
        }
        return bits.array();
    }
}
