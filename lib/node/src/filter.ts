// Lookups and adds.

import { type Command, Connection, type RedisClient, type Send } from "./connection.js";
import {
  END_MARK,
  HEADER_BYTES,
  hashOf,
  journalKey,
  loadHashes,
  offsetsOf,
  shardKey,
} from "./format.js";
import { encode, type Member } from "./member.js";
import { ADD_SCRIPT } from "./script.js";
import { type Entry, type Group, Problem, Shards } from "./shards.js";

const ADDED = 1;
const WANTS_JOURNAL = 2;

// Each command is short, so that Redis can serve others between two of them.
const OFFSETS_PER_LOOKUP = 1024;
const MEMBERS_PER_ADD = 62; // at 64 hashes, under the 3,999 arguments that some services take
const MEMBERS_PER_PIPELINE = 1024;
const ATTEMPTS = 5;

/**
 * Only "absent" allows the query to be skipped. "unavailable" means that Redis failed, or that the
 * filter is missing, damaged or not yet built.
 */
export type Answer = "absent" | "maybe" | "unavailable";

export interface FilterOptions {
  /** How long to wait for a reply from Redis, in milliseconds. The default is 1000. */
  timeout?: number;
}

/** Some members may read as absent, so add them again or roll their rows back. Repeating is safe. */
export class AddError extends Error {
  override name = "AddError";
}

/** The native filter at one Redis key. Any number of calls may be in flight. */
export class Filter {
  /** The reason for the latest "unavailable", or add that did not return true, in any call. */
  lastError: string | undefined;

  readonly #connection: Connection;
  readonly #shards: Shards;
  readonly #timeout: number;

  /** Sends nothing to Redis. Throws a TypeError for a client that could give a wrong answer. */
  constructor(redis: RedisClient, key: string, { timeout = 1000 }: FilterOptions = {}) {
    if (typeof key !== "string" || !key) {
      throw new TypeError("the key is empty: pass the filter's key from bloomswap.yaml");
    }
    if (!(timeout > 0 && timeout < 2 ** 31)) {
      throw new RangeError("the timeout must be a positive number of milliseconds, below 2 ** 31");
    }
    this.#connection = new Connection(redis);
    this.#shards = new Shards(key);
    this.#timeout = timeout;
  }

  /** False only if the member is certainly absent. */
  async mayContain(member: Member): Promise<boolean> {
    return (await this.contains(member)) !== "absent";
  }

  /** `mayContain` for each member, in order. */
  async mayContainMany(members: Iterable<Member>): Promise<boolean[]> {
    return (await this.containsMany(members)).map((answer) => answer !== "absent");
  }

  /** Trouble with Redis is "unavailable", and is never thrown. */
  async contains(member: Member): Promise<Answer> {
    return (await this.containsMany([member]))[0] as Answer;
  }

  /** `contains` for each member, in order. */
  async containsMany(members: Iterable<Member>): Promise<Answer[]> {
    const entries = await this.#run(members, false);
    return entries.map((each) => (each.problem ? "unavailable" : each.absent ? "absent" : "maybe"));
  }

  /**
   * Returns false if the filter, or the member's shard, does not exist. That does no harm: the
   * member is "unavailable" until the next build reads it from the table. Any other failure is an
   * AddError.
   */
  add(member: Member): Promise<boolean> {
    return this.addMany([member]);
  }

  /** Adds all that it can, and gives the worst result of `add` among the members. */
  async addMany(members: Iterable<Member>): Promise<boolean> {
    const problems = (await this.#run(members, true)).flatMap((entry) => entry.problem ?? []);
    const failure = problems.find((problem) => !problem.missing);
    if (!failure) return !problems.length;
    this.lastError = failure.text;
    throw new AddError(failure.text);
  }

  /** Works on each shard's members, and again on those whose header was out of date. */
  async #run(members: Iterable<Member>, adding: boolean): Promise<Entry[]> {
    if (typeof members === "string" || members instanceof Uint8Array) {
      throw new TypeError("this is one member, not several: put it in an array");
    }
    const encoded = [...members].map(encode);
    await loadHashes();
    const entries: Entry[] = encoded.map((member) => ({ hash: hashOf(member) }));
    const send = this.#connection.begin(this.#timeout);
    for (let pending of split(entries, MEMBERS_PER_PIPELINE)) {
      for (let attempt = 1; pending.length; attempt++) {
        const usable: Group[] = [];
        for (const { shard, header, entries } of await this.#shards.route(send, pending, adding)) {
          if (header instanceof Problem) for (const entry of entries) entry.problem = header;
          else usable.push({ shard, header, entries });
        }
        pending = [];
        for (const stale of await (adding ? this.#add(send, usable) : this.#lookUp(send, usable))) {
          this.#shards.forget(stale.shard);
          if (attempt < ATTEMPTS) pending.push(...stale.entries);
          else this.#fail(stale, "its header keeps changing; try again");
        }
      }
    }
    this.lastError = entries.find((entry) => entry.problem)?.problem?.text ?? this.lastError;
    return entries;
  }

  async #lookUp(send: Send, groups: Group[]): Promise<Group[]> {
    const batches = groups.flatMap((group) => {
      const { hashes } = group.header;
      if (hashes) return splitGroup(group, Math.floor(OFFSETS_PER_LOOKUP / hashes));
      this.#fail(group, "its build has not finished");
      return [];
    });
    const replies = await send(batches.map((batch) => this.#lookupCommand(batch)));
    const stale = [];
    for (const [i, batch] of batches.entries()) {
      const { header, entries } = batch;
      const reply = replies[i];
      const [high, low, end, ...bits] = Array.isArray(reply) ? reply.map(Number) : [];
      if (bits.length !== header.hashes * entries.length) {
        this.#fail(batch, reply instanceof Error ? reply : "the reply is not that of BITFIELD_RO");
      } else if (high !== header.stamp[0] || low !== header.stamp[1]) stale.push(batch);
      else if (end !== END_MARK) this.#fail(batch, "it was cut short; rebuild the filter");
      else for (const entry of entries) entry.absent = bits.splice(0, header.hashes).includes(0);
    }
    return stale;
  }

  async #add(send: Send, groups: Group[], withJournal = false): Promise<Group[]> {
    const batches = groups.flatMap((group) => splitGroup(group, MEMBERS_PER_ADD));
    const replies = await send(batches.map((batch) => this.#addCommand(batch, withJournal)));
    const [stale, again]: [Group[], Group[]] = [[], []];
    for (const [i, batch] of batches.entries()) {
      const reply = replies[i];
      if (reply instanceof Error) this.#fail(batch, reply);
      else if (Number(reply) === WANTS_JOURNAL && !withJournal) again.push(batch);
      else if (Number(reply) !== ADDED) stale.push(batch);
    }
    return again.length ? [...stale, ...(await this.#add(send, again, true))] : stale;
  }

  #lookupCommand({ shard, header, entries }: Group): Command {
    const key = shardKey(this.#shards.key, shard);
    const args: Command["args"] = ["bitfield_ro", key, "GET", "u32", "64", "GET", "u32", "96"];
    args.push("GET", "u8", String(8 * HEADER_BYTES + Number(header.bits)));
    for (const { hash } of entries) {
      for (const offset of offsetsOf(hash, header)) args.push("GET", "u1", offset);
    }
    return { key, args };
  }

  #addCommand({ shard, header, entries }: Group, withJournal: boolean): Command {
    const key = shardKey(this.#shards.key, shard);
    const keys = withJournal ? ["2", key, journalKey(key)] : ["1", key];
    const hashes = entries.map(({ hash }) => hash);
    const offsets = hashes.flatMap((hash) => offsetsOf(hash, header));
    return {
      key,
      args: ["eval", ADD_SCRIPT, ...keys, header.identity, Buffer.concat(hashes), ...offsets],
    };
  }

  #fail({ shard, entries }: Group, reason: string | Error): void {
    const problem = this.#shards.problem(shard, reason);
    for (const entry of entries) entry.problem = problem;
  }
}

function splitGroup(group: Group, size: number): Group[] {
  return split(group.entries, size).map((entries) => ({ ...group, entries }));
}

function split<T>(items: T[], size: number): T[][] {
  const length = Math.ceil(items.length / size);
  return Array.from({ length }, (_, part) => items.slice(part * size, (part + 1) * size));
}
