package driver;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.redisson.Redisson;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.Codec;
import org.redisson.config.Config;

/** One RBloomFilter object, kept for as long as the process lives, as in a Spring bean. */
final class RedissonFilter implements Filter {
    private static final Map<String, RedissonClient> CLIENTS = new ConcurrentHashMap<>();

    private final RBloomFilter<Object> filter;

    /** An empty codec is Redisson's default. A capacity of 0 leaves out tryInit. */
    RedissonFilter(String address, String name, String codec, long capacity, double errorRate)
            throws ReflectiveOperationException {
        RedissonClient client = CLIENTS.computeIfAbsent(address, RedissonFilter::connect);
        if (codec.isEmpty()) {
            filter = client.getBloomFilter(name);
        } else {
            Codec instance = (Codec) Class.forName(codec).getConstructor().newInstance();
            filter = client.getBloomFilter(name, instance);
        }
        if (capacity > 0) {
            filter.tryInit(capacity, errorRate);
        }
    }

    private static RedissonClient connect(String address) {
        Config config = new Config();
        config.setNettyThreads(2).setThreads(2);
        // Without retries, nothing hides an error. The timeouts are for a loaded machine.
        config.useSingleServer()
                .setAddress(address)
                .setConnectionMinimumIdleSize(1)
                .setConnectTimeout(60_000)
                .setRetryAttempts(0)
                .setTimeout(60_000);
        return Redisson.create(config);
    }

    @Override
    public void add(List<Object> members) {
        if (members.size() == 1) {
            filter.add(members.get(0));
        } else {
            filter.add(members);
        }
    }

    @Override
    public boolean contains(Object member) {
        return filter.contains(member);
    }

    /**
     * A batch keeps up with the writers, but gives only a count. If members are absent from it and
     * are back when asked for one by one, the answers are "?", so that the loss is not hidden.
     */
    @Override
    public String answers(List<Object> members) {
        long found = members.size() > 1 ? filter.contains(members) : -1;
        if (found == members.size()) {
            return "1".repeat(members.size());
        }
        String answers = Filter.super.answers(members);
        return found < 0 || answers.contains("0") ? answers : "?".repeat(members.size());
    }
}
