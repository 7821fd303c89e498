/** A value of the filter's column. For any other column type, pass the text that PostgreSQL prints. */
export type Member = string | Uint8Array | number | bigint;

/** Returns the bytes that PostgreSQL gives for the same value. */
export function encode(member: Member): Uint8Array {
  if (member instanceof Uint8Array) return member;
  if (typeof member === "string" || typeof member === "bigint" || Number.isSafeInteger(member)) {
    return Buffer.from(String(member));
  }
  throw new TypeError(
    typeof member === "number"
      ? "this number is not a safe integer, and may have been rounded: pass a bigint or a string"
      : `a member is a string, Uint8Array, number or bigint, not ${typeof member}: ` +
          "pass the text that PostgreSQL prints for it",
  );
}

/**
 * Spells a UUID as PostgreSQL prints it. A `uuid` column also matches text with capitals, with
 * braces or without hyphens, and such text would read as absent.
 */
export function uuid(text: string): string {
  const digits = text.replace(/^\{(.*)\}$/, "$1").toLowerCase();
  if (!/^[0-9a-f]{4}(-?[0-9a-f]{4}){7}$/.test(digits)) {
    throw new TypeError("this is not a UUID: pass 32 hexadecimal digits");
  }
  return digits.replaceAll("-", "").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
