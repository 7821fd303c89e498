package driver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import bloomswap.AddException;
import bloomswap.Filter;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Serves the requests that tests/support/clients.py describes, through Lettuce. */
public final class Driver {
  private record Handle(
      AbstractRedisClient client, StatefulConnection<?, ?> redis, Filter filter) {}

  private static final ClientResources RESOURCES = ClientResources.create();
  private static final Map<String, Handle> HANDLES = new ConcurrentHashMap<>();
  private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);

  private Driver() {}

  /** Runs until its input ends. */
  public static void main(String[] args) {
    ExecutorService threads = Executors.newCachedThreadPool();
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .forEach(line -> threads.execute(() -> serve(line.split("\t", -1))));
    System.exit(0);
  }

  private static void serve(String[] request) {
    String reply;
    try {
      List<String> args = Arrays.asList(request).subList(3, request.length);
      reply = "ok\t" + answer(request[1], request[2], args);
    } catch (AddException e) {
      reply = "ok\terror " + e.getMessage();
    } catch (IllegalArgumentException e) {
      reply = "refused\t" + e.getMessage();
    } catch (RuntimeException e) {
      reply = "error\t" + e;
    }
    OUT.println(request[0] + "\t" + reply.replace('\n', ' '));
  }

  private static String answer(String command, String name, List<String> args) {
    switch (command) {
      case "open" -> HANDLES.put(name, open(args));
      case "close" -> HANDLES.remove(name).client.shutdownAsync();
      case "time" -> {
        return time(HANDLES.get(name), args);
      }
      default -> {
        Filter filter = HANDLES.get(name).filter;
        String result = call(filter, command, args.stream().map(Driver::member).toList());
        return result.toLowerCase(Locale.ROOT)
            + " "
            + (filter.lastError() == null ? "" : filter.lastError());
      }
    }
    return "";
  }

  private static String call(Filter filter, String command, List<Object> members) {
    Object one = members.size() == 1 ? members.get(0) : null;
    List<?> results =
        switch (command) {
          case "contains" ->
              one != null ? List.of(filter.contains(one)) : filter.containsEach(members);
          case "may" ->
              one != null ? List.of(filter.mayContain(one)) : filter.mayContainEach(members);
          default -> List.of(one != null ? filter.add(one) : filter.addAll(members));
        };
    return results.stream().map(String::valueOf).collect(joining(","));
  }

  private static Handle open(List<String> args) {
    RedisURI uri = RedisURI.create(args.get(1));
    String option = args.get(4);
    ReadFrom readFrom = option.equals("replica-reads") ? ReadFrom.REPLICA : ReadFrom.UPSTREAM;
    AbstractRedisClient owner;
    StatefulConnection<?, ?> redis;
    if (args.get(0).equals("cluster")) {
      RedisClusterClient client = RedisClusterClient.create(RESOURCES, uri);
      var cluster = client.connect();
      cluster.setReadFrom(readFrom);
      owner = client;
      redis = cluster;
    } else if (args.get(0).equals("sentinel")) {
      RedisClient client = RedisClient.create(RESOURCES);
      uri = RedisURI.Builder.sentinel(uri.getHost(), uri.getPort(), "filters").build();
      var watched = MasterReplica.connect(client, StringCodec.UTF8, uri);
      watched.setReadFrom(readFrom);
      owner = client;
      redis = watched;
    } else {
      RedisClient client = RedisClient.create(RESOURCES, uri);
      if (option.equals("resp2")) {
        client.setOptions(ClientOptions.builder().protocolVersion(ProtocolVersion.RESP2).build());
      }
      owner = client;
      redis = option.equals("unconnected") ? null : client.connect();
    }
    Filter filter =
        redis == null
            ? new Filter(((RedisClient) owner)::connect, args.get(2))
            : new Filter(redis, args.get(2));
    long timeout = Long.parseLong(args.get(3));
    return new Handle(
        owner, redis, timeout > 0 ? filter.withTimeout(Duration.ofMillis(timeout)) : filter);
  }

  private static Object member(String field) {
    String text = field.substring(field.indexOf(':') + 1);
    return switch (field.substring(0, field.indexOf(':'))) {
      case "text" -> new String(HexFormat.of().parseHex(text), UTF_8);
      case "bytes" -> HexFormat.of().parseHex(text);
      case "integer" -> Integer.valueOf(text);
      case "bigint" -> Long.valueOf(text);
      case "numeric" -> new BigInteger(text);
      case "uuid" -> UUID.fromString(text);
      default -> Double.valueOf(text);
    };
  }

  private static String time(Handle handle, List<String> args) {
    int size = Integer.parseInt(args.get(0));
    long nanos = 1_000_000 * Long.parseLong(args.get(1));
    List<Object> members = args.stream().skip(2).map(Driver::member).toList();
    @SuppressWarnings("unchecked")
    var commands = ((StatefulRedisConnection<String, String>) handle.redis).sync();
    long started = System.nanoTime();
    int done = 0;
    for (; System.nanoTime() - started < nanos; done += Math.max(size, 1)) {
      int at = done % members.size();
      if (size == 0) {
        commands.get("plain");
      } else if (size == 1) {
        handle.filter.contains(members.get(at));
      } else {
        handle.filter.containsEach(members.subList(at, at + size));
      }
    }
    if (handle.filter.lastError() != null) {
      throw new IllegalStateException(handle.filter.lastError());
    }
    return Double.toString(1e9 * done / (System.nanoTime() - started));
  }
}
