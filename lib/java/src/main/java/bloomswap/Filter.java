package bloomswap;

import io.lettuce.core.api.StatefulConnection;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The native filter at one Redis key. An application asks it before it queries the database, and
 * tells it of each member that it inserts. Threads may share it.
 *
 * <p>A member is a String, byte[], Short, Integer, Long, BigInteger or UUID. Anything else is an
 * IllegalArgumentException: for any other column type, pass the text that PostgreSQL prints.
 */
public final class Filter {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(1);

  private final Connection connection;
  private final Shards shards;
  private final Duration timeout;
  private volatile String lastError;

  /** Uses an open connection, with any codec. Sends nothing to Redis. */
  public Filter(StatefulConnection<?, ?> connection, String key) {
    this(
        new Connection(() -> CompletableFuture.completedFuture(connection)),
        shards(key),
        DEFAULT_TIMEOUT);
    Objects.requireNonNull(connection, "the connection is null");
  }

  /**
   * Connects at the first call, as by {@code client::connect}, and again at each call until that
   * succeeds. So the application can start while Redis is down.
   */
  public Filter(Supplier<StatefulConnection<?, ?>> connect, String key) {
    this(
        new Connection(() -> CompletableFuture.supplyAsync(connect, Filter::inBackground)),
        shards(key),
        DEFAULT_TIMEOUT);
    Objects.requireNonNull(connect, "the supplier is null");
  }

  private Filter(Connection connection, Shards shards, Duration timeout) {
    this.connection = connection;
    this.shards = shards;
    this.timeout = timeout;
  }

  /** Returns a copy that waits this long for a reply from Redis, in place of one second. */
  public Filter withTimeout(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw new IllegalArgumentException("the timeout must be positive");
    }
    return new Filter(connection, shards, timeout);
  }

  /** Returns false only if the member is certainly absent. */
  public boolean mayContain(Object member) {
    return contains(member) != Answer.ABSENT;
  }

  /** Does {@link #mayContain} for each member, in order. */
  public List<Boolean> mayContainEach(Collection<?> members) {
    return containsEach(members).stream().map(answer -> answer != Answer.ABSENT).toList();
  }

  /** Looks a member up. Trouble with Redis is {@link Answer#UNAVAILABLE}, and is never thrown. */
  public Answer contains(Object member) {
    return containsEach(Collections.singleton(member)).get(0);
  }

  /** Does {@link #contains} for each member, in order. */
  public List<Answer> containsEach(Collection<?> members) {
    Batch batch = new Batch(connection.new Call(timeout), shards, members);
    List<Answer> answers = batch.lookUp();
    batch.worstProblem().ifPresent(problem -> lastError = problem.text());
    return answers;
  }

  /**
   * Returns false if the filter, or the member's shard, does not exist. That does no harm: the
   * member is unavailable until the next build reads it from the table.
   *
   * @throws AddException for any other failure
   */
  public boolean add(Object member) {
    return addAll(Collections.singleton(member));
  }

  /** Adds all that it can, and gives the worst result of {@link #add} among the members. */
  public boolean addAll(Collection<?> members) {
    Batch batch = new Batch(connection.new Call(timeout), shards, members);
    batch.add();
    Problem problem = batch.worstProblem().orElse(null);
    if (problem == null) {
      return true;
    }
    lastError = problem.text();
    if (problem.missing()) {
      return false;
    }
    throw new AddException(problem.text());
  }

  /** Returns the reason for the latest UNAVAILABLE or failed add in any thread, or else null. */
  public String lastError() {
    return lastError;
  }

  private static Shards shards(String key) {
    if (key == null || key.isEmpty()) {
      throw new IllegalArgumentException(
          "the key is empty: pass the filter's key from bloomswap.yaml");
    }
    return new Shards(new Keys(key));
  }

  /** Lettuce blocks while it connects, for longer than a call may wait. */
  private static void inBackground(Runnable connect) {
    Thread thread = new Thread(connect, "bloomswap-connect");
    thread.setDaemon(true);
    thread.start();
  }
}
