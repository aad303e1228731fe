package io.cistern.mbeans;

import java.io.Serializable;
import java.util.List;

/**
 * One of a pool's hosts at one moment. Immutable.
 *
 * @param host the host and its port, as the setting has them
 * @param role {@code WRITABLE}, {@code READ_ONLY} or {@code REPLICA} if the host answers, and
 *     otherwise {@code SILENT}, {@code DOWN} or {@code UNKNOWN}
 * @param current whether the pool takes this host for its primary
 * @param lagMillis how far a replica is behind the primary, or -1 if that is not known
 * @param numActive the borrowed connections to the host
 * @param numIdle the pool's other connections to the host
 * @param lastFailure why the host last gave no role, or an empty text
 */
public record HostStatus(
    String host,
    String role,
    boolean current,
    long lagMillis,
    int numActive,
    int numIdle,
    String lastFailure)
    implements Serializable {
  /** Every value of {@link #role}. */
  public static final List<String> ROLES =
      List.of("WRITABLE", "READ_ONLY", "REPLICA", "SILENT", "DOWN", "UNKNOWN");
}
