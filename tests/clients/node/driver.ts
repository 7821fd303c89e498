// Serves the requests that tests/support/clients.py describes, through the Redis client whose
// package is its argument.

import { createInterface } from "node:readline";
import { AddError, Filter, type Member, type RedisClient, uuid } from "bloomswap";

interface Client {
  redis: RedisClient;
  get(key: string): Promise<unknown>;
  close(): unknown;
}

const library = process.argv[2];
const handles = new Map<string, Client & { filter: Filter }>();
const ignore = () => {};

// node-redis 5 logs some errors, and the standard output is for replies alone.
console.log = console.error;

async function connectIORedis(topology: string, url: string, option: string): Promise<Client> {
  const { Redis, Cluster }: typeof import("ioredis") = await import(library);
  const nodes = [{ host: "127.0.0.1", port: Number(new URL(url).port) }];
  const replicas = option === "replica-reads";
  const redis =
    topology === "cluster"
      ? new Cluster(nodes, replicas ? { scaleReads: "slave" } : {})
      : topology === "sentinel"
        ? new Redis({
            name: "filters",
            sentinels: nodes,
            role: replicas ? "slave" : "master",
            failoverDetector: option !== "no-failover-detector",
          })
        : new Redis(url, {
            ...(option === "resp2" && { protocol: 2, stringNumbers: true }),
            ...(option === "auto-pipelining" && { enableAutoPipelining: true }),
            ...(option === "key-prefix" && { keyPrefix: "app:" }),
          });
  redis.on("error", ignore);
  return { redis, get: (key) => redis.get(key), close: () => redis.disconnect() };
}

async function connectNodeRedis(topology: string, url: string, option: string): Promise<Client> {
  const nodeRedis: typeof import("redis") = await import(library);
  const replicas = option === "replica-reads";
  const redis =
    topology === "cluster"
      ? nodeRedis.createCluster({ rootNodes: [{ url }], useReplicas: replicas })
      : topology === "sentinel"
        ? nodeRedis.createSentinel({
            name: "filters",
            sentinelRootNodes: [{ host: "127.0.0.1", port: Number(new URL(url).port) }],
            replicaPoolSize: Number(replicas),
          })
        : option === "pool"
          ? nodeRedis.createClientPool({ url })
          : nodeRedis.createClient({
              url,
              ...(option === "resp2" && { RESP: 2 }),
              ...(option === "cache" && { RESP: 3, clientSideCache: {} }),
              ...(option === "key-prefix" && { keyPrefix: "app:" }),
            });
  redis.on("error", ignore);
  const connecting = redis.connect();
  if (option === "unconnected") connecting.catch(ignore);
  else await connecting;
  return { redis, get: (key) => redis.get(key), close: async () => redis.destroy() };
}

async function open(name: string, [topology, url, key, timeout, option]: string[]) {
  const connect = library.startsWith("ioredis") ? connectIORedis : connectNodeRedis;
  const client = await connect(topology, url, option);
  try {
    const filter = new Filter(
      client.redis,
      key,
      Number(timeout) ? { timeout: Number(timeout) } : {},
    );
    handles.set(name, { ...client, filter });
  } catch (error) {
    await client.close();
    throw error;
  }
}

function parse(field: string): Member {
  const [kind, text] = field.split(":");
  if (kind === "text") return Buffer.from(text, "hex").toString();
  if (kind === "bytes") return new Uint8Array(Buffer.from(text, "hex"));
  if (kind === "uuid") return uuid(text);
  return kind === "bigint" || kind === "numeric" ? BigInt(text) : Number(text);
}

function call(filter: Filter, command: string, members: Member[]): Promise<unknown> {
  const one = members.length === 1;
  if (command === "contains")
    return one ? filter.contains(members[0]) : filter.containsMany(members);
  if (command === "may")
    return one ? filter.mayContain(members[0]) : filter.mayContainMany(members);
  return one ? filter.add(members[0]) : filter.addMany(members);
}

async function time(client: Client, filter: Filter, args: string[]): Promise<number> {
  const [size, milliseconds] = args.slice(0, 2).map(Number);
  const members = args.slice(2).map(parse);
  const started = performance.now();
  let done = 0;
  for (; performance.now() - started < milliseconds; done += size || 1) {
    const at = done % members.length;
    await (size ? call(filter, "contains", members.slice(at, at + size)) : client.get("plain"));
  }
  if (filter.lastError) throw new Error(filter.lastError);
  return (1000 * done) / (performance.now() - started);
}

async function answer(command: string, name: string, args: string[]): Promise<unknown> {
  const handle = handles.get(name);
  if (!handle) return open(name, args);
  if (command === "close") return void Promise.resolve(handle.close()).catch(ignore);
  if (command === "time") return time(handle, handle.filter, args);
  return `${await call(handle.filter, command, args.map(parse))} ${handle.filter.lastError ?? ""}`;
}

function describe(error: Error): string {
  if (error instanceof AddError) return `ok\terror ${error.message}`;
  return `${error instanceof TypeError ? "refused" : "error"}\t${error}`;
}

for await (const line of createInterface({ input: process.stdin })) {
  const [id, command, name, ...args] = line.split("\t");
  answer(command, name, args)
    .then((result) => `ok\t${result ?? ""}`, describe)
    .then((reply) => process.stdout.write(`${id}\t${reply.replaceAll("\n", " ")}\n`));
}
process.exit();
