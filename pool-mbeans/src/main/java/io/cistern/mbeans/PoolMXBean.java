package io.cistern.mbeans;

import java.util.List;
import java.util.Map;

/**
 * A whole pool, registered under {@link ObjectNames#pool}. It sends {@link Notifications}.
 *
 * <p>Thread-safe. A setter or an operation throws {@link IllegalArgumentException}, and changes
 * nothing, if there is no such key, connection or setting, or if the pool refuses the value. The
 * methods that take a key otherwise work as those of {@link CommonMXBean} do.
 */
@Description("A Cistern pool: the connections of all its keys, under one cap")
public interface PoolMXBean extends CommonMXBean {
  @Description("The pool's name")
  String getPoolName();

  @Description("What the pool connects to: JDBC or Redis")
  String getKind();

  @Description("The URL, with any secret masked")
  String getUrl();

  @Description("Every setting in force, with secrets masked")
  Map<String, String> getSettings();

  @Description("The same as Settings, as lines that can be read at a glance")
  List<String> getSettingsAsText();

  @Description("All counts, read together so that they agree with each other")
  PoolStatus getStatus();

  @Description("Connections that count against MaxTotal: idle, borrowed, opening or closing")
  int getNumTotal();

  @Description("The connections that this member may have now under sharedMaxTotal; -1 without it")
  int getShare();

  @Description(
      "The pools that share sharedMaxTotal; 0 without it, or while this one has not joined")
  int getNumMembers();

  @Description("Keys that are live now")
  int getNumKeys();

  @Description("Connections closed, by reason")
  Map<String, Long> getDestroyedByReason();

  @Description("Borrows held for longer than LeakThresholdMillis, or reclaimed as abandoned")
  long getLeakCount();

  @Description("Returns after which the session had to be reset")
  long getSessionResetCount();

  @Description("Round trips that the driver would have made a borrower wait for (JDBC)")
  long getRoundTripsSavedCount();

  @Description("Handles that borrowers hold. With multiplexing there can be more than connections")
  int getNumOpenHandles();

  @Description("With multiplexing, the connections that no waiter can have, by reason (JDBC)")
  Map<String, Long> getNumPinnedByReason();

  @Description("Prepared statements taken from the cache (JDBC)")
  long getStatementCacheHits();

  @Description("Prepared statements that the cache did not have (JDBC)")
  long getStatementCacheMisses();

  @Description("Committed transactions whose queued writes then failed (Redis)")
  long getFailedAfterCommitCount();

  @Description("How long the borrows that got a connection waited for it")
  Percentiles getWaitTime();

  @Description("How long borrowers held a connection; sampled under load")
  Percentiles getHoldTime();

  @Description("How long it took to open a connection")
  Percentiles getConnectTime();

  @Description("The 99th percentile of WaitTime, as a number that can be charted")
  double getWaitP99Millis();

  @Description("The 99th percentile of HoldTime, as a number that can be charted")
  double getHoldP99Millis();

  @Description("The 99th percentile of ConnectTime, as a number that can be charted")
  double getConnectP99Millis();

  @Description("Lists the counts of each key")
  List<KeyStatus> listKeys();

  @Description("Lists the statements that have held connections longest in all (JDBC)")
  List<StatementInfo> listStatements();

  @Description("Lists every setting with its value, its meaning and whether it can change live")
  List<SettingInfo> listSettings();

  @Description("Has the server answer on a connection of one key")
  String testConnection(@Description("The key, as listKeys shows it") String key);

  @Description("Runs one eviction now, for one key")
  String evict(@Description("The key, as listKeys shows it") String key);

  @Description("Closes one key's idle connections now, and its borrowed ones when they come back")
  String clear(@Description("The key, as listKeys shows it") String key);

  @Description("Clears every key of one tenant: each of its users, or types of Redis connection")
  String clearTenant(@Description("The tenant, as the application names it") String tenant);

  @Description("Closes one connection now, whoever holds it by then. That holder's work fails")
  String closeConnection(@Description("The id, as listConnections shows it") long id);

  @Description("Closes one connection now, unless it has changed hands since it was listed")
  String closeConnection(
      @Description("The id, as listConnections shows it") long id,
      @Description("The lease, as listConnections shows it") long lease);

  @Description("Stops lending. Borrowers wait, for at most MaxWaitMillis, until resume")
  String suspend();

  @Description("Lends again after suspend")
  String resume();

  @Description("Sets the totals, peaks and percentiles back to zero")
  String resetStatistics();

  @Description("Changes a setting that can change live, until the pool is next started")
  String configure(
      @Description("The setting's name, such as maxTotal") String name,
      @Description("Its new value") String value);

  @Description("Reads configFile again. If url or hosts has changed, tests the new place and moves")
  String reload();

  @Description("The role, lag and connections of each entry of hosts (JDBC)")
  Map<String, HostStatus> getHosts();

  @Description("The role alone of each entry of hosts (JDBC)")
  Map<String, String> getHostRoles();

  @Description("Switches to another primary, and moves to another place (JDBC)")
  long getSwitchCount();

  @Description("The cap on connections over all keys; negative for no cap")
  int getMaxTotal();

  void setMaxTotal(int value);

  @Description("Idle connections to keep ready")
  int getMinIdle();

  void setMinIdle(int value);

  @Description("The most idle connections over all keys; negative for no limit")
  int getMaxIdle();

  void setMaxIdle(int value);

  @Description("The cap on one key's connections; negative for no limit")
  int getMaxTotalPerKey();

  void setMaxTotalPerKey(int value);

  @Description("Idle connections to keep ready for each live key")
  int getMinIdlePerKey();

  void setMinIdlePerKey(int value);

  @Description("The most idle connections of one key; negative for no limit")
  int getMaxIdlePerKey();

  void setMaxIdlePerKey(int value);

  @Description("The longest that a borrow may take; negative to wait forever")
  long getMaxWaitMillis();

  void setMaxWaitMillis(long value);

  @Description("The longest that opening a connection may take")
  long getConnectTimeoutMillis();

  void setConnectTimeoutMillis(long value);

  @Description("The age at which a connection is replaced; zero or negative for never")
  long getMaxConnLifetimeMillis();

  void setMaxConnLifetimeMillis(long value);

  @Description("The idle time after which eviction closes a connection, even below MinIdle")
  long getMinEvictableIdleTimeMillis();

  void setMinEvictableIdleTimeMillis(long value);

  @Description("The idle time after which eviction closes a connection, down to MinIdle")
  long getSoftMinEvictableIdleTimeMillis();

  void setSoftMinEvictableIdleTimeMillis(long value);

  @Description("How long a connection may be held before it is reported as a leak")
  long getLeakThresholdMillis();

  void setLeakThresholdMillis(long value);
}
