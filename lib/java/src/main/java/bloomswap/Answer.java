package bloomswap;

/** What a filter says of a member. Only {@link #ABSENT} allows the query to be skipped. */
public enum Answer {
  /** The member is certainly not there. */
  ABSENT,
  /** The member is present, or is a false positive. */
  MAYBE,
  /** Redis failed, or the filter is missing, damaged or not yet built. */
  UNAVAILABLE
}
