import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.LongStream;
import org.redisson.Redisson;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/**
 * Redisson's side of the benchmark, with its default codec. It takes a Redis port, and then a line
 * of tab-separated fields at a time, so that one warm virtual machine serves every run:
 *
 * <pre>
 * fill KEY CAPACITY ERROR_RATE JDBC_URL QUERY    prints the rows added, and the seconds
 * contains KEY ROWS BATCH MILLISECONDS           prints the lookups made, and the seconds
 * </pre>
 */
public final class Rival {
    private static final int MEMBERS_PER_ADD = 1000;
    /** Enough that Redis always has a batch waiting. */
    private static final int ADDS_IN_FLIGHT = 3;
    private static final int STRIDE = 7919;

    public static void main(String[] args) {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://127.0.0.1:" + args[0]).setTimeout(60_000);
        RedissonClient client = Redisson.create(config);
        int status = 1;
        try (var input = new Scanner(System.in)) {
            while (input.hasNextLine()) {
                serve(client, input.nextLine().split("\t"));
            }
            status = 0;
        } catch (RuntimeException | SQLException error) {
            error.printStackTrace();
        } finally {
            System.exit(status);
        }
    }

    private static void serve(RedissonClient client, String[] request) throws SQLException {
        RBloomFilter<String> filter = client.getBloomFilter(request[1]);
        long started = System.nanoTime();
        long count;
        if (request[0].equals("fill")) {
            filter.delete();
            filter.tryInit(Long.parseLong(request[2]), Double.parseDouble(request[3]));
            count = fill(filter, request[4], request[5]);
        } else {
            count = lookUp(filter, Long.parseLong(request[2]), Integer.parseInt(request[3]),
                    started + 1_000_000 * Long.parseLong(request[4]));
        }
        System.out.println(count + " " + (System.nanoTime() - started) / 1e9);
    }

    private static long fill(RBloomFilter<String> filter, String url, String query)
            throws SQLException {
        ExecutorService threads = Executors.newFixedThreadPool(ADDS_IN_FLIGHT);
        Queue<CompletableFuture<Void>> adds = new ArrayDeque<>();
        long count = 0;
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            // Without both, the driver reads the whole result before it gives the first row.
            connection.setAutoCommit(false);
            statement.setFetchSize(10 * MEMBERS_PER_ADD);
            ResultSet rows = statement.executeQuery(query);
            while (true) {
                List<String> batch = new ArrayList<>(MEMBERS_PER_ADD);
                while (batch.size() < MEMBERS_PER_ADD && rows.next()) {
                    batch.add(rows.getString(1));
                }
                if (batch.isEmpty()) {
                    break;
                }
                if (adds.size() == ADDS_IN_FLIGHT) {
                    adds.remove().join();
                }
                adds.add(CompletableFuture.runAsync(() -> filter.add(batch), threads));
                count += batch.size();
            }
            adds.forEach(CompletableFuture::join);
        } finally {
            threads.shutdown();
        }
        return count;
    }

    /** Asks for the same members as load/lookups.c: every other one is present. */
    private static long lookUp(RBloomFilter<String> filter, long rows, int batch, long end) {
        long done = 0;
        for (; System.nanoTime() < end; done += batch) {
            List<String> emails = LongStream.range(done, done + batch)
                    .mapToObj(i -> "user" + (i * STRIDE % rows + 1 + i % 2 * rows) + "@example.com")
                    .toList();
            boolean whole = batch > 1
                    ? filter.contains(emails) >= batch / 2
                    : filter.contains(emails.get(0)) || done % 2 == 1;
            if (!whole) {
                throw new IllegalStateException("a present member reads as absent");
            }
        }
        return done;
    }
}
