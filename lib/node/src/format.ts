// Version 1 of docs/native-format.md: hashes, headers and key names. No I/O.

import { createXXHash3, createXXHash128, type IHasher } from "hash-wasm";

export const HEADER_BYTES = 32;
export const END_MARK = 0xa5;
export const MAX_SHARDS = 1024;
const MAX_HASHES = 64;
const MAX_BITS = 2n ** 32n - 512n;

let xxh64: IHasher;
let xxh128: IHasher;
let loading: Promise<void> | undefined;

/** WebAssembly loads asynchronously. Await this before hashing a member or parsing a header. */
export function loadHashes(): Promise<void> {
  loading ??= Promise.all([createXXHash3(), createXXHash128()]).then((loaded) => {
    [xxh64, xxh128] = loaded;
  });
  return loading;
}

/** Returns 16 bytes: the high half, then the low one. */
export function hashOf(member: Uint8Array): Buffer {
  return Buffer.from(xxh128.init().update(member).digest("binary"));
}

export function shardOf(hash: Buffer, shards: number): number {
  return Number((hash.readBigUInt64BE(0) * BigInt(shards)) >> 64n);
}

export interface Header {
  /** Bytes 6 to 31, which the add script compares with the shard's. */
  identity: Buffer;
  /** In halves, since a number would round the whole. */
  stamp: [number, number];
  bits: bigint;
  /** This is 0 only in a placeholder. */
  hashes: number;
  shards: number;
}

/** Returns a valid header, or placeholder, of that shard, or else what is wrong with it. */
export function parseHeader(data: Buffer, shard: number): Header | string {
  if (data.length !== HEADER_BYTES || data.toString("latin1", 0, 4) !== "BSWP") {
    return "it is not a native filter; check the key and the filter's format";
  }
  const [version, hashes] = [data.readUInt8(4), data.readUInt8(6)];
  if (version > 1) return `it has format version ${version}; upgrade this client`;

  const [stamp, bits] = [data.readBigUInt64BE(8), data.readBigUInt64BE(16)];
  const shards = data.readUInt32BE(28);
  const zeroed = Buffer.from(data).fill(0, 5, 6).fill(0, 8, 16);
  const stamped = stamp === ((BigInt(`0x${xxh64.init().update(zeroed).digest()}`) >> 1n) | 1n);
  const sized = hashes >= 1 && hashes <= MAX_HASHES && bits > 0n && bits <= MAX_BITS;
  const isPlaceholder = hashes === 0 && stamp === 0n && bits === 0n;
  const shaped = isPlaceholder || (stamped && sized && bits % 64n === 0n);
  const placed = data.readUInt32BE(24) === shard && shard < shards && shards <= MAX_SHARDS;
  if (version !== 1 || data[7] !== 0 || !shaped || !placed) {
    return "its header is damaged; delete the key and rebuild the filter";
  }
  const identity = Buffer.from(data.subarray(6));
  return { identity, stamp: [data.readUInt32BE(8), data.readUInt32BE(12)], bits, hashes, shards };
}

/** Returns the Redis bit offsets of a member, in decimal. */
export function offsetsOf(hash: Buffer, header: Header): string[] {
  const high = hash.readBigUInt64BE(0);
  const offsets = [];
  for (let x = hash.readBigUInt64BE(8); offsets.length < header.hashes; ) {
    const mixed = BigInt.asUintN(64, (x ^ (x >> 32n)) * 0x9e3779b97f4a7c15n);
    offsets.push(String(8 * HEADER_BYTES + Number((mixed * header.bits) >> 64n)));
    x = BigInt.asUintN(64, x + high);
  }
  return offsets;
}

export function shardKey(key: string, shard: number): string {
  return shard ? `${key}:shard:${shard}` : key;
}

/** Names a shard's journal, with a hash tag that puts it in the shard's cluster slot. */
export function journalKey(shardKey: string): string {
  let tag = /^[^{]*\{([^}]+)\}/.exec(shardKey)?.[1] ?? shardKey;
  if (tag.includes("}")) {
    const wanted = slot(tag);
    let number = 0;
    while (slot(String(number)) !== wanted) number++;
    tag = String(number);
  }
  return `bloomswap:{${tag}}:${shardKey}:journal`;
}

/** CRC-16/XMODEM modulo 16384. */
function slot(tag: string): number {
  let crc = 0;
  for (const byte of Buffer.from(tag)) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ ((crc >> 15) * 0x1021)) & 0xffff;
  }
  return crc % 16384;
}
