package io.cistern.jdbc.internal.failover;

import io.cistern.jdbc.internal.dialect.ReplicationPosition;
import io.cistern.jdbc.internal.dialect.ServerRole;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one entry of {@code hosts}. The monitor of its {@link HostWatcher} guards it.
 *
 * <p>Silence is counted in the housekeeper's ticks and not on a clock, so that a pause of the JVM
 * does not pass for a pause of the host.
 */
final class Host {
  /** A host that leaves a question unanswered for half a second counts as silent. */
  static final int SILENT_TICKS = 5;

  /** How the last question to a host has ended. */
  enum Contact {
    NONE_YET,
    ANSWERED,
    /** The host may be well, but the watcher could not log in. */
    NO_LOGIN,
    FAILED
  }

  final String address;

  Contact contact = Contact.NONE_YET;
  String lastFailure = "";

  /** The role in the last answer, or null if the last question got none. */
  @Nullable ServerRole role;

  /** The position in the last answer, if that had one. */
  @Nullable ReplicationPosition position;

  /** When the question was sent that ended last. */
  long askedAt;

  /** When the host first gave the role that it has now. */
  long roleSince;

  /** The ticks since the host first gave the role that it has now. */
  int roleTicks;

  /** The ticks for which a question has been waiting, with no other question ending meanwhile. */
  int unansweredTicks;

  /** Whether the pool has left this host, and has not seen it refuse writes since. */
  boolean deposed;

  /** Whether the host has been writable at the same time as the primary. */
  boolean rival;

  Host(String address) {
    this.address = address;
  }

  void answered(ServerRole role, @Nullable ReplicationPosition position, long askedAt, long now) {
    if (role != this.role) {
      roleSince = now;
      roleTicks = 0;
    }
    this.role = role;
    this.position = position;
    ended(Contact.ANSWERED, askedAt);
  }

  void failed(Contact how, String failure, long askedAt) {
    role = null;
    position = null;
    lastFailure = failure;
    ended(how, askedAt);
  }

  private void ended(Contact how, long askedAt) {
    contact = how;
    this.askedAt = askedAt;
    unansweredTicks = 0;
  }

  void tick(boolean isBeingAsked) {
    roleTicks = Math.min(roleTicks + 1, Integer.MAX_VALUE - 1);
    unansweredTicks = isBeingAsked ? Math.min(unansweredTicks + 1, Integer.MAX_VALUE - 1) : 0;
  }

  boolean isSilent() {
    return unansweredTicks >= SILENT_TICKS;
  }

  /** Returns the host's role, or null unless the host answers. */
  @Nullable ServerRole currentRole() {
    return isSilent() ? null : role;
  }

  /** Names the host's role, or else the reason why it has none. */
  String state() {
    ServerRole current = currentRole();
    if (current != null) {
      return current.name();
    }
    return contact == Contact.FAILED ? "DOWN" : isSilent() ? "SILENT" : "UNKNOWN";
  }

  @Override
  public String toString() {
    boolean failed = contact == Contact.FAILED || contact == Contact.NO_LOGIN;
    return address + " is " + state() + (failed ? " (" + lastFailure + ")" : "");
  }
}
