package bloomswap;

import static java.nio.charset.StandardCharsets.UTF_8;

import bloomswap.Shards.Group;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The members of one lookup or add, and what becomes of them. */
final class Batch {
  private static final byte[] ADD_SCRIPT = readScript();
  private static final List<Long> ADDED = List.of(1L);
  private static final List<Long> WANTS_JOURNAL = List.of(2L);
  private static final long END_MARK = 0xa5;

  // Each command is short, so that Redis can serve others between two of them.
  private static final int OFFSETS_PER_LOOKUP = 1024;
  private static final int MEMBERS_PER_ADD = 62; // Some services take only 3,999 arguments.
  private static final int MEMBERS_PER_PIPELINE = 1024;
  private static final int ATTEMPTS = 5;

  private final Connection.Call call;
  private final Shards shards;
  private final List<Hash> hashes;
  private final Map<Hash, Answer> answers = new HashMap<>();
  private final List<Problem> problems = new ArrayList<>();

  Batch(Connection.Call call, Shards shards, Collection<?> members) {
    this.call = call;
    this.shards = shards;
    this.hashes = members.stream().map(Hash::of).toList();
  }

  List<Answer> lookUp() {
    run(this::lookUpIn, false);
    return hashes.stream().map(hash -> answers.getOrDefault(hash, Answer.UNAVAILABLE)).toList();
  }

  void add() {
    run(groups -> addTo(groups, false), true);
  }

  Optional<Problem> worstProblem() {
    return problems.stream().min((a, b) -> Boolean.compare(a.missing(), b.missing()));
  }

  /** Works on each shard's members, and again on those whose header was out of date. */
  private void run(UnaryOperator<List<Group>> work, boolean adding) {
    for (List<Hash> pending : split(hashes, MEMBERS_PER_PIPELINE)) {
      for (int attempt = 1; !pending.isEmpty(); attempt++) {
        List<Group> groups = shards.route(call, pending, adding);
        groups.stream().filter(g -> g.problem() != null).forEach(g -> problems.add(g.problem()));
        pending = new ArrayList<>();
        for (Group stale : work.apply(groups.stream().filter(g -> g.problem() == null).toList())) {
          shards.forget(stale.shard());
          if (attempt < ATTEMPTS) {
            pending.addAll(stale.hashes());
          } else {
            fail(stale, "its header keeps changing; try again");
          }
        }
      }
    }
  }

  private List<Group> lookUpIn(List<Group> groups) {
    List<Group> parts = new ArrayList<>();
    for (Group group : groups) {
      if (group.header().isPlaceholder()) {
        fail(group, "its build has not finished");
      } else {
        int size = OFFSETS_PER_LOOKUP / group.header().hashes();
        split(group.hashes(), size).forEach(members -> parts.add(group.with(members)));
      }
    }
    List<Request> requests = parts.stream().map(this::lookupRequest).toList();
    call.send(requests);
    List<Group> stale = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      Group part = parts.get(i);
      List<Object> reply = requests.get(i).reply;
      if (reply == null) {
        fail(part, requests.get(i).failure);
      } else if (!reply.get(0).equals(part.header().stamp())) {
        stale.add(part);
      } else if (!reply.get(1).equals(END_MARK)) {
        fail(part, "it was cut short; rebuild the filter");
      } else {
        var bits = split(reply.subList(2, reply.size()), part.header().hashes()).iterator();
        part.hashes()
            .forEach(h -> answers.put(h, bits.next().contains(0L) ? Answer.ABSENT : Answer.MAYBE));
      }
    }
    return stale;
  }

  private List<Group> addTo(List<Group> groups, boolean withJournal) {
    List<Group> parts = new ArrayList<>();
    groups.forEach(
        g -> split(g.hashes(), MEMBERS_PER_ADD).forEach(some -> parts.add(g.with(some))));
    List<Request> requests = parts.stream().map(part -> addRequest(part, withJournal)).toList();
    call.send(requests);
    List<Group> stale = new ArrayList<>();
    List<Group> again = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      List<Object> reply = requests.get(i).reply;
      if (reply == null) {
        fail(parts.get(i), requests.get(i).failure);
      } else if (!reply.equals(ADDED)) {
        (reply.equals(WANTS_JOURNAL) && !withJournal ? again : stale).add(parts.get(i));
      }
    }
    if (!again.isEmpty()) {
      stale.addAll(addTo(again, true));
    }
    return stale;
  }

  private Request lookupRequest(Group part) {
    Header header = part.header();
    Request request = new Request(Request.Name.BITFIELD_RO, shards.keys.shard(part.shard()));
    request.args.addKey(request.key.getBytes(UTF_8)).add("GET").add("i64").add(64);
    request.args.add("GET").add("u8").add(8 * Header.BYTES + header.bits());
    for (Hash hash : part.hashes()) {
      for (int i = 0; i < header.hashes(); i++) {
        request.args.add("GET").add("u1").add(hash.offset(i, header.bits()));
      }
    }
    return request;
  }

  private Request addRequest(Group part, boolean withJournal) {
    Request request = new Request(Request.Name.EVAL, shards.keys.shard(part.shard()));
    request.args.add(ADD_SCRIPT).add(withJournal ? 2 : 1).addKey(request.key.getBytes(UTF_8));
    if (withJournal) {
      request.args.addKey(shards.keys.journal(part.shard()).getBytes(UTF_8));
    }
    ByteBuffer packed = ByteBuffer.allocate(16 * part.hashes().size());
    part.hashes().forEach(hash -> packed.putLong(hash.high()).putLong(hash.low()));
    request.args.add(part.header().identity()).add(packed.array());
    for (Hash hash : part.hashes()) {
      for (int i = 0; i < part.header().hashes(); i++) {
        request.args.add(hash.offset(i, part.header().bits()));
      }
    }
    return request;
  }

  private void fail(Group group, String reason) {
    problems.add(shards.fail(group, reason, false).problem());
  }

  private static <T> List<List<T>> split(List<T> items, int size) {
    return IntStream.iterate(0, start -> start < items.size(), start -> start + size)
        .mapToObj(start -> items.subList(start, Math.min(start + size, items.size())))
        .toList();
  }

  private static byte[] readScript() {
    try (InputStream script = Batch.class.getResourceAsStream("add.lua")) {
      return script.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
