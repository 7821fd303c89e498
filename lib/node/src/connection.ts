// All that touches ioredis and node-redis. Neither is imported, so an application needs only one.

/** A `Redis` or `Cluster` of ioredis, or a client, cluster or sentinel of node-redis. */
export interface RedisClient {
  sendCommand(...args: never[]): unknown;
}

type Name = "bitfield_ro" | "eval" | "getrange" | "hello" | "quit";

export interface Command {
  key: string;
  args: [Name, ...(string | Buffer)[]];
}

// `callBuffer` would do for all of these, but throws in ioredis 5 under enableAutoPipelining.
interface IORedis extends Record<`${Name}Buffer`, (args: unknown[]) => Promise<unknown>> {
  isCluster: boolean;
  options: {
    keyPrefix?: string;
    scaleReads?: unknown;
    sentinels?: unknown;
    failoverDetector?: boolean;
  };
  stream?: { cork(): void; uncork(): void };
  disconnect(reconnect: true): void;
}

interface NodeRedis {
  _options?: { useReplicas?: boolean };
  sendCommand(...args: unknown[]): Promise<unknown>;
}

interface Adapter {
  clustered: boolean;
  /** Strings in the reply are Buffers. */
  send(command: Command): Promise<unknown>;
  reconnect(): void;
}

function adaptIORedis(redis: IORedis): Adapter {
  const { keyPrefix, scaleReads, sentinels, failoverDetector } = redis.options;
  if (keyPrefix) {
    throw new TypeError("keyPrefix would misname the filter's journal: pass a client without it");
  }
  if (redis.isCluster && scaleReads !== "master") {
    throw new TypeError("a replica can miss a recent add: pass a cluster without scaleReads");
  }
  if (sentinels && !failoverDetector) {
    throw new TypeError("a replaced primary can miss a recent add: set failoverDetector to true");
  }
  return {
    clustered: redis.isCluster,
    send({ args: [name, ...rest] }) {
      // The commands of one tick leave in one write. An ioredis pipeline could not span a cluster.
      const { stream } = redis;
      stream?.cork();
      process.nextTick(() => stream?.uncork());
      return redis[`${name}Buffer`](rest);
    },
    reconnect: () => redis.disconnect(true),
  };
}

function adaptNodeRedis(redis: NodeRedis): Adapter {
  if (redis._options?.useReplicas) {
    throw new TypeError("a replica can miss a recent add: pass a cluster without useReplicas");
  }
  if ("totalClients" in redis) {
    throw new TypeError("a pool splits a pipeline over its connections: pass a single client");
  }
  const clustered = "masters" in redis;
  const options = { typeMapping: { ["$".charCodeAt(0)]: Buffer } };
  // A cluster and a sentinel ask whether a replica may answer, which is the `false`.
  const send = ({ key, args }: Command) => {
    if (clustered) return redis.sendCommand(key, false, args, options);
    if ("getMasterNode" in redis) return redis.sendCommand(false, args, options);
    return redis.sendCommand(args, options);
  };
  // node-redis has no call for this, but dials again when Redis closes the connection.
  const reconnect = () => void send({ key: "", args: ["quit"] }).catch(() => {});
  return { clustered, send, reconnect };
}

const SILENCE = new Error("no reply from Redis within the timeout");
const HELLO: Command = { key: "", args: ["hello"] };

/** The application's client, held to a timeout and to the primary. */
export class Connection {
  readonly #adapter: Adapter;
  readonly #silentKeys = new Map<string, number>();
  #nextReconnect = 0;

  constructor(redis: RedisClient) {
    if (typeof redis?.sendCommand !== "function") {
      throw new TypeError("this is not a Redis client: pass one of ioredis or node-redis");
    }
    this.#adapter =
      "callBuffer" in redis ? adaptIORedis(redis as never) : adaptNodeRedis(redis as never);
  }

  /**
   * Returns the function that makes the round trips of one lookup or add. It gives a reply or an
   * Error for each command. By default both clients would queue a command for as long as Redis is
   * away, so here the round trips together wait out about one timeout.
   */
  begin(timeout: number): Send {
    const failed = new Map<string, Error>();
    let wait = timeout;
    return async (commands) => {
      for (const key of new Set(commands.map(({ key }) => key))) {
        if (!failed.has(key) && !this.#mayAsk(key, timeout)) failed.set(key, SILENCE);
      }
      const fresh = commands.filter(({ key }) => !failed.has(key));
      let timer: NodeJS.Timeout | undefined;
      const expiry = new Promise<Error>((resolve) => {
        timer = setTimeout(resolve, wait, SILENCE);
      });
      const replies = fresh.length ? await this.#exchange(fresh, expiry) : [];
      clearTimeout(timer);
      // After a timeout other nodes may still answer, but further waits add up to a third of it.
      if (replies.includes(SILENCE)) wait /= 4;

      const byCommand = new Map(fresh.map((command, i) => [command, replies[i]]));
      for (const [{ key }, reply] of byCommand) {
        if (reply instanceof Error) failed.set(key, reply);
        if (reply !== SILENCE) this.#silentKeys.delete(key);
        else if (!this.#silentKeys.has(key)) this.#silentKeys.set(key, 0);
      }
      return commands.map((command) => byCommand.get(command) ?? failed.get(command.key));
    };
  }

  /**
   * A command that we gave up on stays in the client's queue. So that a long outage cannot fill the
   * memory, only one call in each timeout asks for a key that has timed out, until it answers.
   */
  #mayAsk(key: string, timeout: number): boolean {
    const nextTry = this.#silentKeys.get(key);
    if (nextTry === undefined) return true;
    if (performance.now() < nextTry) return false;
    this.#silentKeys.set(key, performance.now() + timeout);
    return true;
  }

  /**
   * A demoted primary keeps its connections and answers reads. HELLO tells the role, and needs no
   * permission. It goes both first and last, since a client that reconnects half-way sends the rest
   * to another server. In a cluster, a replica redirects by itself.
   */
  async #exchange(commands: Command[], expiry: Promise<Error>): Promise<unknown[]> {
    const send = (command: Command) =>
      Promise.race([this.#adapter.send(command), expiry]).catch(asError);
    if (this.#adapter.clustered) return Promise.all(commands.map(send));

    const [first, ...replies] = await Promise.all([HELLO, ...commands, HELLO].map(send));
    const last = replies.pop();
    const doubt = this.#doubt(first) ?? this.#doubt(last);
    return doubt ? replies.fill(doubt) : replies;
  }

  /** Returns why this reply to HELLO does not vouch for the others, if it does not. */
  #doubt(hello: unknown): Error | undefined {
    // A proxy may not know HELLO. It then passes for a primary, which is what it imitates.
    if (hello instanceof Error) {
      return /^(ERR|NOPERM|NOPROTO) /.test(hello.message) ? undefined : hello;
    }

    const fields = Array.isArray(hello) ? hello : Object.entries(hello ?? {}).flat();
    const role = String(fields[fields.findIndex((field) => String(field) === "role") + 1]);
    if (role !== "replica" && role !== "slave") return undefined;
    if (performance.now() >= this.#nextReconnect) {
      this.#nextReconnect = performance.now() + 1000;
      this.#adapter.reconnect(); // The address may by now lead to the new primary.
    }
    return new Error("the server is a replica; point the client at the primary");
  }
}

export type Send = (commands: Command[]) => Promise<unknown[]>;

function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
