package io.cistern.jdbc.internal.dialect;

/** What a server says of its part in replication. */
public enum ServerRole {
  WRITABLE,
  /** The server replays no other server's log, and yet begins each transaction read-only. */
  READ_ONLY,
  REPLICA
}
