package io.cistern.mbeans;

import java.util.List;

/**
 * What a whole pool and each of its keys have in common.
 *
 * <p>Thread-safe. {@code testConnection} waits for the network, and reports a failure in the text
 * that it returns. Reading the health has the pool check its server for the next five minutes, and
 * the first such read waits up to 3.5 seconds for the answer.
 */
public interface CommonMXBean {
  @Description("Connections that are borrowed now")
  int getNumActive();

  @Description("Connections that are open and not borrowed")
  int getNumIdle();

  @Description("Threads that wait for a connection now")
  int getNumWaiters();

  @Description("The most connections seen borrowed at once")
  int getPeakActive();

  @Description("How long the longest-held connection has been borrowed; zero if none is")
  long getLongestHeldMillis();

  @Description("Borrows that got a connection")
  long getBorrowedCount();

  @Description("Connections opened")
  long getCreatedCount();

  @Description("Connections closed")
  long getDestroyedCount();

  @Description("Borrows that gave up without a connection")
  long getTimeoutCount();

  @Description(
      "UP, DEGRADED (some connects fail), DOWN (no connection can be had), SUSPENDED or CLOSED")
  String getHealth();

  @Description("When and why a connect last failed; empty if none has")
  String getLastFailure();

  @Description("Says in a few lines how things stand, and who has held connections longest")
  String explain();

  @Description("Runs one eviction now: closes the connections that have been idle for too long")
  String evict();

  @Description("Closes the idle connections now, and the borrowed ones when they come back")
  String clear();

  @Description("Lists each connection with its key, state, age and holder, longest held first")
  List<ConnectionInfo> listConnections();

  @Description("Lists each connection, with its holder's stack now and at the borrow")
  List<ConnectionInfo> listConnectionsWithStacks();

  @Description("Has the server answer on an idle or a new connection, without borrowing")
  String testConnection();
}
