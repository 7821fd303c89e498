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
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** The application's Lettuce connection, held to a timeout and to the primary. */
final class Connection {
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
    private long waitNanos;
    private long deadline;
    private boolean timedOut;

    Call(Duration timeout) {
      waitNanos = timeout.toNanos();
    }

    /** Fills in each request's reply or failure. A key that has failed is not asked again. */
    void send(List<Request> requests) {
      requests.forEach(request -> request.failure = failedKeys.get(request.key));
      List<Request> fresh = requests.stream().filter(request -> request.failure == null).toList();
      // After a timeout other nodes may still answer, but further waits add up to a third of it.
      waitNanos /= timedOut ? 4 : 1;
      timedOut = false;
      deadline = System.nanoTime() + waitNanos;
      String doubt = null;
      try {
        doubt = fresh.isEmpty() ? null : dispatch(await(open()), fresh);
      } catch (ExecutionException | RuntimeException e) {
        doubt = describe(e);
      }
      for (Request request : fresh) {
        try {
          request.failure = doubt;
          request.reply = doubt == null ? await(request.command) : null;
        } catch (ExecutionException e) {
          request.failure = describe(e);
        }
        if (request.failure != null) {
          failedKeys.put(request.key, request.failure);
          request.command.cancel(false); // Lettuce then does not send it when it reconnects.
        }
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
      } catch (TimeoutException e) {
        timedOut = true;
        throw new ExecutionException(new TimeoutException("no reply from Redis"));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new ExecutionException(e);
      } catch (CancellationException e) {
        throw new ExecutionException(e);
      }
    }
  }

  private static String describe(Exception e) {
    return String.valueOf(e instanceof ExecutionException ? e.getCause() : e);
  }
}
