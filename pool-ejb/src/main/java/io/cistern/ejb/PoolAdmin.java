package io.cistern.ejb;

import io.cistern.mbeans.ConnectionInfo;
import io.cistern.mbeans.KeyStatus;
import io.cistern.mbeans.SettingInfo;
import io.cistern.mbeans.StatementInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads and steers every Cistern pool in the server. Reading needs the role {@link #MONITOR} or
 * {@link #ADMIN}, and anything else needs {@link #ADMIN}.
 *
 * <p>A {@code pool} parameter takes a {@link PoolSummary#id}. An operation returns what it did, and
 * is logged with the caller's name. This is the local view; {@link RemotePoolAdmin} is the remote.
 *
 * <p>Thread-safe. Every method throws {@code jakarta.ejb.EJBAccessException} if the caller lacks
 * the role. A method that declares {@link PoolAdminException} throws it if there is no such pool,
 * key or connection, or if the pool refuses a value.
 */
public interface PoolAdmin {
  /** The role that may read. */
  String MONITOR = "cistern-monitor";

  /** The role that may read and steer. */
  String ADMIN = "cistern-admin";

  /** Lists the pools, by id. */
  List<PoolSummary> pools();

  /** Lists the pool's counts over the last 15 minutes, two seconds apart and oldest first. */
  List<Sample> history(String pool) throws PoolAdminException;

  /** Lists the live keys, with the counts of each. */
  List<KeyStatus> keys(String pool) throws PoolAdminException;

  /** Lists the connections, longest held first. Taking the holders' stacks pauses them briefly. */
  List<ConnectionInfo> connections(String pool, boolean withStacks) throws PoolAdminException;

  /** Lists the settings in force, with secrets masked. */
  List<SettingInfo> settings(String pool) throws PoolAdminException;

  /** Lists the statements that have held the pool's connections longest in all. */
  List<StatementInfo> statements(String pool) throws PoolAdminException;

  /** Lists the figures of the pool's MBean that no other method here gives. */
  List<Detail> details(String pool) throws PoolAdminException;

  /** Lists the MBean's operations without arguments that have no method of their own here. */
  List<OperationInfo> operations(String pool) throws PoolAdminException;

  /** Runs one of the pool's {@link #operations}. */
  String invoke(String pool, String name) throws PoolAdminException;

  /** Runs one eviction now, for one key or with null for all. */
  String evict(String pool, @Nullable String key) throws PoolAdminException;

  /** Closes idle connections now and borrowed ones on return, of one key or with null of all. */
  String clear(String pool, @Nullable String key) throws PoolAdminException;

  /** Clears every key of one tenant. */
  String clearTenant(String pool, String tenant) throws PoolAdminException;

  /** Has the server answer on a connection of the key, or with null of the pool's main key. */
  String testConnection(String pool, @Nullable String key) throws PoolAdminException;

  /** Closes one connection now. If it is borrowed, its holder's work fails. */
  String closeConnection(String pool, long id) throws PoolAdminException;

  /** Closes one connection now, but only if it is still in its {@link ConnectionInfo#lease}. */
  String closeLease(String pool, long id, long lease) throws PoolAdminException;

  /** Stops lending until {@link #resume}. */
  String suspend(String pool) throws PoolAdminException;

  /** Lends again after {@link #suspend}. */
  String resume(String pool) throws PoolAdminException;

  /** Starts the counters and the percentiles afresh. */
  String resetStatistics(String pool) throws PoolAdminException;

  /** Changes a setting that can change live, until the pool is next started. */
  String configure(String pool, String name, String value) throws PoolAdminException;
}
