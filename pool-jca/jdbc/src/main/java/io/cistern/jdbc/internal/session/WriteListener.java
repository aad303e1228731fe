package io.cistern.jdbc.internal.session;

/** Hears what the sessions on the primary may have stored. Any thread may call it. */
public interface WriteListener {
  /** Notes that a commit may have stored something. The commit must have returned by now. */
  void committed(Session session);

  /** Notes that a session may from now on commit at any time, without a call of the pool's. */
  void unseenWritesBegin(Session session);

  /** Notes that those commits have all returned. */
  void unseenWritesEnd(Session session);
}
