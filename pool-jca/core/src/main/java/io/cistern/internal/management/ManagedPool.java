package io.cistern.internal.management;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.PoolMonitor;
import io.cistern.internal.connect.Secrets;
import io.cistern.internal.engine.Connector;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.SettingsBean;
import io.cistern.internal.text.Texts;
import java.lang.System.Logger.Level;
import java.util.Map;

/** An engine with its MBeans, its reports and the settings that it runs on. */
public final class ManagedPool<K, C> implements SettingsBean.Live, AutoCloseable {

  private final SharedListeners sharedListeners = new SharedListeners();
  private final String kind;
  private final Secrets secrets;
  private final ConnectorCounts connectorCounts;
  private final KeyedPool<K, C> engine;
  private final Publisher publisher;
  private volatile Configuration<?> configuration;
  private volatile PoolTopology topology = new PoolTopology() {};

  private ManagedPool(
      String kind,
      Configuration<?> configuration,
      Secrets secrets,
      ConnectorCounts connectorCounts,
      Publisher publisher,
      KeyedPool<K, C> engine) {
    this.publisher = publisher;
    this.connectorCounts = connectorCounts;
    this.kind = kind;
    this.configuration = configuration;
    this.secrets = secrets;
    this.engine = engine;
  }

  /**
   * Starts a pool and registers its MBean. Closing the pool or its runtime unregisters the MBean.
   *
   * @param kind what the pool connects to, for operators: JDBC or Redis
   */
  public static <K, C> ManagedPool<K, C> start(
      String kind,
      Configuration<?> configuration,
      Secrets secrets,
      Connector<K, C> connector,
      ConnectorCounts connectorCounts,
      PoolRuntime runtime) {
    String name = configuration.values().poolName();
    if (!configuration.ignoredNames().isEmpty()) {
      LOG.log(
          Level.INFO,
          () ->
              Texts.nameOf(name)
                  + " has no use for these settings, which tune another pool's workings: "
                  + String.join(", ", configuration.ignoredNames()));
    }
    Publisher publisher = new Publisher(name);
    Reporter reporter = new Reporter(name, publisher, runtime.ticker());
    ManagedPool<K, C> pool =
        new ManagedPool<>(
            kind,
            configuration,
            secrets,
            connectorCounts,
            publisher,
            KeyedPool.start(configuration.values(), connector, reporter, runtime));
    try {
      publisher.publish(pool);
    } catch (RuntimeException e) {
      pool.close();
      throw e;
    }
    return pool;
  }

  public KeyedPool<K, C> engine() {
    return engine;
  }

  public PoolMonitor monitor() {
    return new Monitor(publisher.uniqueName(), new PoolBean(this), engine, sharedListeners);
  }

  @Override
  public Configuration<?> configuration() {
    return configuration;
  }

  @Override
  public synchronized void change(String name, String value) {
    configuration = configuration.with(name, value);
    engine.reconfigure(configuration.values());
  }

  public void setTopology(PoolTopology topology) {
    this.topology = topology;
  }

  /** Logs an event that the engine does not know of, and sends it as a notification. */
  public void report(String notificationType, Level level, String message) {
    LOG.log(level, () -> message);
    publisher.send(notificationType, message);
  }

  PoolTopology topology() {
    return topology;
  }

  /**
   * Applies all that has changed in the {@code configFile}, and says what that was.
   *
   * @throws io.cistern.SettingsException if not all can be applied, in which case nothing has been
   */
  synchronized String reload() {
    Configuration.Reread reread = configuration.reread(topology.locationSettings());
    if (reread.changed().isEmpty()) {
      return "the configFile has no change, unless to a setting that is also set directly";
    }
    boolean moves = reread.changed().stream().anyMatch(topology.locationSettings()::contains);
    String moved = moves ? ". " + topology.moveTo(reread.configuration().values()) : "";
    configuration = reread.configuration();
    engine.reconfigure(configuration.values());
    return "the configFile has changed " + String.join(", ", reread.changed()) + moved;
  }

  @Override
  public void close() {
    engine.close();
  }

  ConnectorCounts connectorCounts() {
    return connectorCounts;
  }

  String kind() {
    return kind;
  }

  /** Returns the settings in force, with every secret masked. */
  Map<String, String> describeSettings() {
    Map<String, String> described = configuration.describe();
    described.replaceAll((name, value) -> value.matches("-?\\d+") ? value : secrets.mask(value));
    return described;
  }
}
