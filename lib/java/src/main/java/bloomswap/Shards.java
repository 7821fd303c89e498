package bloomswap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Finds each member's shard, and caches the headers. */
final class Shards {
  /** Some members of one shard, with its header or else the reason why there is none. */
  record Group(int shard, Header header, Problem problem, List<Hash> hashes) {
    Group with(List<Hash> members) {
      return new Group(shard, header, problem, members);
    }

    boolean isMissing() {
      return problem != null && problem.missing();
    }
  }

  /** Replaced whole when the count changes, so that no call sees a header beside another count. */
  private record Layout(int count, Map<Integer, Header> headers) {}

  final Keys keys;
  private volatile Layout layout;
  private volatile long nextSearch = System.nanoTime();

  Shards(Keys keys) {
    this.keys = keys;
  }

  /** Groups members by shard. A header may be out of date: each command checks its own. */
  List<Group> route(Connection.Call call, List<Hash> hashes, boolean adding) {
    Group failed = layout == null ? recount(call, adding) : null;
    if (failed != null) {
      return List.of(failed.with(hashes));
    }
    Layout known = layout;
    List<Group> groups = group(call, known, hashes);
    if (groups.stream().anyMatch(group -> isSuspect(group, known))) {
      Group unknown = recount(call, false);
      Layout fresh = layout;
      if (unknown != null && !unknown.isMissing()) { // Their members may have a shard that exists.
        groups.replaceAll(group -> isSuspect(group, known) ? unknown.with(group.hashes) : group);
      } else if (fresh.count != known.count) {
        return vet(group(call, fresh, hashes), fresh);
      }
    }
    return vet(groups, known);
  }

  void forget(int shard) {
    layout.headers.remove(shard);
  }

  Group fail(Group group, String reason, boolean missing) {
    Problem problem = new Problem("key \"" + keys.shard(group.shard) + "\": " + reason, missing);
    return new Group(group.shard, null, problem, group.hashes);
  }

  /** Tells whether this is what a filter that was rebuilt with another count would show. */
  private static boolean isSuspect(Group group, Layout known) {
    return group.isMissing() || group.header != null && group.header.shards() != known.count;
  }

  private List<Group> vet(List<Group> groups, Layout known) {
    String reason = "it is not one of " + known.count + " shards; delete and rebuild";
    groups.replaceAll(g -> g.header != null && isSuspect(g, known) ? fail(g, reason, false) : g);
    return groups;
  }

  private List<Group> group(Connection.Call call, Layout known, List<Hash> hashes) {
    List<Group> groups = new ArrayList<>();
    List<Group> unread = new ArrayList<>();
    for (var each : hashes.stream().collect(groupingBy(h -> h.shard(known.count))).entrySet()) {
      Header header = known.headers.get(each.getKey());
      (header == null ? unread : groups)
          .add(new Group(each.getKey(), header, null, each.getValue()));
    }
    for (Group group : read(call, unread)) {
      if (group.header != null && !group.header.isPlaceholder() && !isSuspect(group, known)) {
        known.headers.put(group.shard, group.header);
      }
      groups.add(group);
    }
    return groups;
  }

  /**
   * Reads the number of shards. If that fails, the cached one stays, and the group that failed is
   * returned. An add searches every possible shard, since other clients may still be reading any
   * that an eviction has left.
   */
  private Group recount(Connection.Call call, boolean search) {
    boolean everywhere = search && System.nanoTime() - nextSearch >= 0;
    int[] bounds = everywhere ? new int[] {0, 1, 8, Header.MAX_SHARDS} : new int[] {0, 1, 8};
    Group failed = null;
    for (int i = 1; i < bounds.length && (failed == null || failed.isMissing()); i++) {
      var places = IntStream.range(bounds[i - 1], bounds[i]);
      for (Group place :
          read(call, places.mapToObj(n -> new Group(n, null, null, null)).toList())) {
        if (place.header != null) {
          adopt(place.header.shards());
          return null;
        }
        failed = failed == null || failed.isMissing() && !place.isMissing() ? place : failed;
      }
    }
    if (everywhere && failed.isMissing()) {
      nextSearch = System.nanoTime() + 1_000_000_000;
    }
    return failed;
  }

  private synchronized void adopt(int count) {
    if (layout == null || layout.count != count) {
      layout = new Layout(count, new ConcurrentHashMap<>());
    }
  }

  private List<Group> read(Connection.Call call, List<Group> groups) {
    List<Request> requests = new ArrayList<>();
    for (Group group : groups) {
      Request request = new Request(Request.Name.GETRANGE, keys.shard(group.shard));
      request.args.addKey(request.key.getBytes(UTF_8)).add(0).add(Header.BYTES - 1);
      requests.add(request);
    }
    call.send(requests);
    return IntStream.range(0, groups.size())
        .mapToObj(i -> parse(groups.get(i), requests.get(i)))
        .toList();
  }

  private Group parse(Group group, Request request) {
    if (request.failure != null) {
      return fail(group, request.failure, false);
    }
    byte[] data = (byte[]) request.reply.get(0);
    try {
      return data.length == 0
          ? fail(group, "it does not exist; build the filter", true)
          : new Group(group.shard, Header.parse(data, group.shard), null, group.hashes);
    } catch (IllegalArgumentException e) {
      return fail(group, e.getMessage(), false);
    }
  }
}
