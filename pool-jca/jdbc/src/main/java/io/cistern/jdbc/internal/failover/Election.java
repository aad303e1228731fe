package io.cistern.jdbc.internal.failover;

import io.cistern.jdbc.internal.dialect.ServerRole;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides from the hosts' answers which host is the primary. It does no I/O, and the monitor of its
 * {@link HostWatcher} guards it.
 *
 * <ul>
 *   <li>The pool leaves a primary only when that is down, silent or read-only.
 *   <li>The pool goes to a host only when no other host has an equal claim.
 *   <li>A former primary lacks the writes made since. It has a claim again only when it has been
 *       seen read-only, or the present primary says itself that it takes no writes.
 * </ul>
 */
final class Election {
  /** How long the first choice waits for hosts that have yet to answer, and may be writable too. */
  static final int FIRST_CHOICE_TICKS = 20;

  /** A host that was writable beside the primary must not win by a hiccup of the primary. */
  static final int RIVAL_TICKS = 50;

  private final List<Host> hosts;
  private @Nullable Host primary;

  /** Whether the primary's last word was that it takes no writes. */
  private boolean demoted;

  private boolean sawWritable;

  Election(List<Host> hosts) {
    this.hosts = hosts;
  }

  /** Returns the host that connections go to, which may be down, or null if there is none. */
  @Nullable Host primary() {
    return demoted ? null : primary;
  }

  /** A login that is read-only everywhere goes to the host that is no replica. */
  boolean canLead(@Nullable ServerRole role) {
    return role == ServerRole.WRITABLE || (role == ServerRole.READ_ONLY && !sawWritable);
  }

  /** Lists the writable hosts that the pool does not use, unless it is about to choose one. */
  List<Host> disputed() {
    List<Host> writable = writableOthers();
    return writable.size() > 1 && (primary == null || !canLead(primary.currentRole()))
        ? writable
        : writable.stream().filter(host -> host.rival || host.deposed).toList();
  }

  /** Draws the consequences of the latest answers and silences. */
  void update() {
    for (Host host : hosts) {
      sawWritable |= host.role == ServerRole.WRITABLE;
    }
    for (Host host : hosts) {
      if (host.role != null && !canLead(host.role)) {
        host.deposed = false;
        host.rival = false;
      }
    }
    Host present = primary;
    if (present != null && present.role != null) {
      demoted = !canLead(present.role);
    }
    if (present != null && canLead(present.currentRole())) {
      // Only a question that was sent after the other host's answer shows that both are writable.
      writableOthers().forEach(other -> other.rival |= present.askedAt - other.roleSince > 0);
      return;
    }
    List<Host> claims = writableOthers().stream().filter(host -> demoted || !host.deposed).toList();
    if (claims.size() == 1 && mayChoose(claims.get(0))) {
      if (present != null) {
        present.deposed = !demoted;
      }
      primary = claims.get(0);
      primary.deposed = false;
      primary.rival = false;
      demoted = false;
    }
  }

  private boolean mayChoose(Host claimant) {
    if (primary == null) {
      return claimant.roleTicks >= FIRST_CHOICE_TICKS
          || hosts.stream()
              .allMatch(host -> host.role != null || host.contact == Host.Contact.FAILED);
    }
    return demoted
        || primary.contact == Host.Contact.FAILED
        || primary.unansweredTicks >= (claimant.rival ? RIVAL_TICKS : Host.SILENT_TICKS);
  }

  private List<Host> writableOthers() {
    return hosts.stream()
        .filter(host -> !host.equals(primary) && canLead(host.currentRole()))
        .toList();
  }
}
