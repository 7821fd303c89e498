package bloomswap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** The application's Lettuce connection, held to a timeout and to the primary. */
final class Connection {
  private static final String SILENCE = "no reply from Redis within the timeout";

  private final Map<String, Long> silentKeys = new ConcurrentHashMap<>();
  private final Supplier<CompletableFuture<StatefulConnection<?, ?>>> opener;
  private final AtomicLong lastReconnect = new AtomicLong(System.nanoTime() - 1_000_000_000);
  private CompletableFuture<StatefulConnection<?, ?>> opening;

  Connection(Supplier<CompletableFuture<StatefulConnection<?, ?>>> opener) {
    this.opener = opener;
  }

  private synchronized Future<StatefulConnection<?, ?>> open() {
    if (opening == null || opening.isCompletedExceptionally()) {
      opening = opener.get();
    }
    return opening;
  }

  /**
   * The round trips of one lookup or add. By default Lettuce would hold each command for a minute
   * while Redis is away, so here they together wait out about one timeout.
   */
  final class Call {
    private final Map<String, String> failedKeys = new HashMap<>();
    private final long timeoutNanos;
    private long waitNanos;
    private long deadline;

    Call(Duration timeout) {
      timeoutNanos = waitNanos = timeout.toNanos();
    }

    /** Fills in each request's reply or failure. A key that has failed is not asked again. */
    void send(List<Request> requests) {
      for (String key : requests.stream().map(request -> request.key).distinct().toList()) {
        failedKeys.computeIfAbsent(key, unused -> mayAsk(key) ? null : SILENCE);
      }
      requests.forEach(request -> request.failure = failedKeys.get(request.key));
      List<Request> fresh = requests.stream().filter(request -> request.failure == null).toList();
      deadline = System.nanoTime() + waitNanos;
      String doubt;
      try {
        doubt = fresh.isEmpty() ? null : dispatch(await(open()), fresh);
      } catch (ExecutionException | RuntimeException e) {
        doubt = describe(e);
      }
      for (Request request : fresh) {
        collect(request, doubt);
      }
      // After a timeout other nodes may still answer, but further waits add up to a third of it.
      if (fresh.stream().anyMatch(request -> SILENCE.equals(request.failure))) {
        waitNanos /= 4;
      }
    }

    /**
     * A command that we gave up on stays in Lettuce's queue. So that a long outage cannot fill the
     * memory, only one call in each timeout asks for a key that has timed out, until it answers.
     */
    private boolean mayAsk(String key) {
      Long nextTry = silentKeys.get(key);
      long now = System.nanoTime();
      return nextTry == null
          || now - nextTry >= 0 && silentKeys.replace(key, nextTry, now + timeoutNanos);
    }

    private void collect(Request request, String doubt) {
      try {
        request.failure = doubt;
        request.reply = doubt == null ? await(request.command) : null;
      } catch (ExecutionException e) {
        request.failure = describe(e);
      }
      if (request.failure != null) {
        failedKeys.put(request.key, request.failure);
      }
      if (SILENCE.equals(request.failure)) {
        silentKeys.putIfAbsent(request.key, System.nanoTime());
      } else {
        silentKeys.remove(request.key);
      }
    }

    /**
     * Sends the requests, and returns why their replies must not be used, if so.
     *
     * <p>A demoted primary keeps its connections and answers reads. HELLO tells the role, and needs
     * no permission. It goes both first and last, since Lettuce sends the rest to another server if
     * it reconnects half-way. In a cluster, a replica redirects by itself.
     */
    @SuppressWarnings("unchecked") // A request does not use the connection's codec.
    private String dispatch(StatefulConnection<?, ?> any, List<Request> requests)
        throws ExecutionException {
      var redis = (StatefulConnection<byte[], byte[]>) any;
      if (redis instanceof StatefulRedisClusterConnection) {
        // Given several commands at once, it would block while it connects to a node.
        requests.forEach(request -> redis.dispatch(request.command));
        return null;
      }
      var first = new Request(Request.Name.HELLO, "");
      var last = new Request(Request.Name.HELLO, "");
      var pipeline = new ArrayList<>(requests);
      pipeline.add(0, first);
      pipeline.add(last);
      redis.dispatch(pipeline.stream().map(request -> request.command).toList());
      if (!saysReplica(last) && !saysReplica(first)) {
        return null;
      }
      // Lettuce dials again when Redis closes the connection, and may then reach the new primary.
      long now = System.nanoTime();
      long before = lastReconnect.get();
      boolean due = now - before >= 1_000_000_000 && lastReconnect.compareAndSet(before, now);
      if (due && redis.getOptions().isAutoReconnect()) {
        redis.dispatch(new Request(Request.Name.QUIT, "").command);
      }
      return "the server is a replica; point the client at the primary";
    }

    private boolean saysReplica(Request hello) throws ExecutionException {
      try {
        List<String> words =
            await(hello.command).stream()
                .map(field -> field instanceof byte[] bytes ? new String(bytes, UTF_8) : "")
                .toList();
        int role = words.indexOf("role");
        return role >= 0 && List.of("replica", "slave").contains(words.get(role + 1));
      } catch (ExecutionException e) {
        if (e.getCause() instanceof RedisCommandExecutionException) {
          return false; // A proxy may not know HELLO. It then passes for the primary it imitates.
        }
        throw e;
      }
    }

    private <T> T await(Future<T> future) throws ExecutionException {
      try {
        return future.get(deadline - System.nanoTime(), NANOSECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new ExecutionException(e);
      } catch (TimeoutException | CancellationException e) {
        throw new ExecutionException(e);
      }
    }
  }

  private static String describe(Exception e) {
    Throwable cause = e instanceof ExecutionException ? e.getCause() : e;
    return cause instanceof TimeoutException ? SILENCE : cause.toString();
  }
}
