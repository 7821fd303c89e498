// Finds each member's shard, and caches the headers.

import type { Send } from "./connection.js";
import { HEADER_BYTES, type Header, MAX_SHARDS, parseHeader, shardKey, shardOf } from "./format.js";

/** Why a shard cannot be used. `missing` means that Redis said that it has no such key. */
export class Problem {
  constructor(
    readonly text: string,
    readonly missing = false,
  ) {}
}

/** A member on its way through a call. */
export interface Entry {
  hash: Buffer;
  absent?: boolean;
  problem?: Problem;
}

/** Some members of one shard. */
export interface Group<H = Header> {
  shard: number;
  header: H;
  entries: Entry[];
}

/** Replaced whole when the count changes, so that no call sees a header beside another count. */
interface Layout {
  count: number;
  headers: Map<number, Header>;
}

export class Shards {
  #layout: Layout | undefined;
  #nextSearch = 0;

  constructor(readonly key: string) {}

  /** Groups members by shard. A header may be out of date: each command checks its own. */
  async route(send: Send, entries: Entry[], adding: boolean): Promise<Group<Header | Problem>[]> {
    const layout = this.#layout ?? (await this.#count(send, adding));
    if (layout instanceof Problem) return [{ shard: 0, header: layout, entries }];

    const [groups, suspects] = await this.#group(send, layout, entries);
    const fresh = suspects.length ? await this.#count(send, false) : layout;
    if (!(fresh instanceof Problem)) {
      return fresh.count === layout.count ? groups : (await this.#group(send, fresh, entries))[0];
    }
    // After an error, these members may belong to a shard that exists.
    if (!fresh.missing) for (const group of suspects) group.header = fresh;
    return groups;
  }

  forget(shard: number): void {
    this.#layout?.headers.delete(shard);
  }

  problem(shard: number, reason: string | Error, missing = false): Problem {
    const text = reason instanceof Error ? reason.message || reason.constructor.name : reason;
    return new Problem(`key "${shardKey(this.key, shard)}": ${text}`, missing);
  }

  /** Also returns the groups whose shard suggests that the filter has another count by now. */
  async #group(send: Send, { count, headers }: Layout, entries: Entry[]) {
    const byShard = new Map<number, Entry[]>();
    for (const entry of entries) {
      const shard = shardOf(entry.hash, count);
      if (!byShard.get(shard)?.push(entry)) byShard.set(shard, [entry]);
    }
    const groups: Group<Header | Problem>[] = [];
    const unread = [];
    for (const [shard, entries] of byShard) {
      const header = headers.get(shard);
      if (header) groups.push({ shard, header, entries });
      else unread.push({ shard, entries });
    }
    const suspects = [];
    for (const group of await this.#read(send, unread)) {
      const { shard, header } = group;
      if (header instanceof Problem) {
        if (header.missing) suspects.push(group);
      } else if (header.shards !== count) {
        const text = `it is one of ${header.shards} shards, not of ${count}; delete and rebuild`;
        group.header = this.problem(shard, text);
        suspects.push(group);
      } else if (header.hashes) headers.set(shard, header);
      groups.push(group);
    }
    return [groups, suspects] as const;
  }

  /**
   * Reads the number of shards. If that fails, the cached one stays. An add searches every possible
   * shard, since other clients may still be reading any that an eviction has left.
   */
  async #count(send: Send, search: boolean): Promise<Layout | Problem> {
    let shard = 0;
    for (const end of search && performance.now() >= this.#nextSearch
      ? [1, 8, MAX_SHARDS]
      : [1, 8]) {
      const places = [];
      while (shard < end) places.push({ shard: shard++, entries: [] });
      let failure: Problem | undefined;
      for (const { header } of await this.#read(send, places)) {
        if (!(header instanceof Problem)) return this.#adopt(header.shards);
        if (!header.missing) failure ??= header;
      }
      if (failure) return failure;
    }
    if (shard === MAX_SHARDS) this.#nextSearch = performance.now() + 1000;
    return this.#missing(0);
  }

  #adopt(count: number): Layout {
    if (this.#layout?.count !== count) this.#layout = { count, headers: new Map() };
    return this.#layout;
  }

  async #read(send: Send, places: Omit<Group, "header">[]): Promise<Group<Header | Problem>[]> {
    if (!places.length) return [];
    const keys = places.map(({ shard }) => shardKey(this.key, shard));
    const last = String(HEADER_BYTES - 1);
    const replies = await send(keys.map((key) => ({ key, args: ["getrange", key, "0", last] })));
    return places.map((place, i) => ({ ...place, header: this.#parse(place.shard, replies[i]) }));
  }

  #parse(shard: number, reply: unknown): Header | Problem {
    if (reply instanceof Error) return this.problem(shard, reply);
    if (!Buffer.isBuffer(reply)) return this.problem(shard, "the reply is not that of GETRANGE");
    if (!reply.length) return this.#missing(shard);
    const header = parseHeader(reply, shard);
    return typeof header === "string" ? this.problem(shard, header) : header;
  }

  #missing(shard: number): Problem {
    return this.problem(shard, "it does not exist; build the filter", true);
  }
}
