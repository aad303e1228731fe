package io.cistern.internal.management;

import static io.cistern.internal.management.Operations.refusal;

import io.cistern.SettingsException;
import io.cistern.internal.engine.SubPool;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.text.Texts;
import io.cistern.mbeans.HostStatus;
import io.cistern.mbeans.KeyStatus;
import io.cistern.mbeans.Percentiles;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.PoolStatus;
import io.cistern.mbeans.SettingInfo;
import io.cistern.mbeans.StatementInfo;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The MBean of a whole pool. It throws only the JDK's exceptions, which any client can read. */
final class PoolBean extends CommonBean implements PoolMXBean {
  private final ManagedPool<?, ?> managed;

  PoolBean(ManagedPool<?, ?> managed) {
    super(managed.engine(), null);
    this.managed = managed;
  }

  @Override
  public String getPoolName() {
    return pool.name();
  }

  @Override
  public String getKind() {
    return managed.kind();
  }

  @Override
  public String getUrl() {
    return getSettings().getOrDefault("url", "");
  }

  @Override
  public Map<String, String> getSettings() {
    return managed.describeSettings();
  }

  @Override
  public List<String> getSettingsAsText() {
    return getSettings().entrySet().stream().map(Object::toString).toList();
  }

  @Override
  public PoolStatus getStatus() {
    pool.diagnostics().watch();
    return pool.view().status();
  }

  @Override
  public int getNumTotal() {
    return pool.view().status().numTotal();
  }

  @Override
  public int getShare() {
    int places = pool.share().current().places();
    return places == Integer.MAX_VALUE ? -1 : places;
  }

  @Override
  public int getNumMembers() {
    return pool.share().current().members();
  }

  @Override
  public int getNumKeys() {
    return pool.view().status().numKeys();
  }

  @Override
  public Map<String, Long> getDestroyedByReason() {
    return pool.view().closedByReason();
  }

  @Override
  public long getLeakCount() {
    return pool.view().status().leakCount();
  }

  @Override
  String advice() {
    String share = pool.share().current().explanation();
    String ofConnector = managed.connectorCounts().advice();
    return share.isEmpty() ? ofConnector : (share + ".\n" + ofConnector).strip();
  }

  @Override
  public long getSessionResetCount() {
    return managed.connectorCounts().sessionResets();
  }

  @Override
  public long getRoundTripsSavedCount() {
    return managed.connectorCounts().roundTripsSaved();
  }

  @Override
  public int getNumOpenHandles() {
    return managed.connectorCounts().openHandles().orElseGet(this::getNumActive);
  }

  @Override
  public Map<String, Long> getNumPinnedByReason() {
    return managed.connectorCounts().pins();
  }

  @Override
  public long getStatementCacheHits() {
    return managed.connectorCounts().statementCacheHits();
  }

  @Override
  public long getStatementCacheMisses() {
    return managed.connectorCounts().statementCacheMisses();
  }

  @Override
  public long getFailedAfterCommitCount() {
    return managed.connectorCounts().failedAfterCommit();
  }

  @Override
  public Percentiles getWaitTime() {
    return pool.view().waitTime();
  }

  @Override
  public Percentiles getHoldTime() {
    return pool.view().holdTime();
  }

  @Override
  public Percentiles getConnectTime() {
    return pool.view().connectTime();
  }

  @Override
  public double getWaitP99Millis() {
    return getWaitTime().p99Millis();
  }

  @Override
  public double getHoldP99Millis() {
    return getHoldTime().p99Millis();
  }

  @Override
  public double getConnectP99Millis() {
    return getConnectTime().p99Millis();
  }

  @Override
  String closedByReason() {
    return getDestroyedByReason().entrySet().stream()
        .filter(reason -> reason.getValue() > 0)
        .map(reason -> reason.getKey() + " " + reason.getValue())
        .collect(Collectors.joining(", "));
  }

  @Override
  public List<KeyStatus> listKeys() {
    return pool.view().subPools().stream().map(pool.view()::status).toList();
  }

  @Override
  public List<StatementInfo> listStatements() {
    return pool.statistics().statements.longestFirst();
  }

  @Override
  public List<SettingInfo> listSettings() {
    Map<String, String> values = getSettings();
    return managed.configuration().definitions().stream()
        .map(
            definition ->
                new SettingInfo(
                    definition.name(),
                    values.getOrDefault(definition.name(), ""),
                    definition.setting().live(),
                    definition.setting().doc().replace("`", "")))
        .toList();
  }

  @Override
  public String evict(String key) {
    return Operations.evict(pool, find(key));
  }

  @Override
  public String clear(String key) {
    return Operations.clear(pool, find(key));
  }

  @Override
  public String clearTenant(String tenant) {
    String text = Objects.toString(tenant, "");
    List<SubPool<?, ?>> keys =
        pool.view().subPools().stream().filter(each -> text.equals(each.tenant())).toList();
    if (keys.isEmpty()) {
      throw refusal(Texts.nameOf(pool.name()) + " has no live tenant " + Texts.quote(text));
    }
    return Operations.clearTenant(pool, text, keys);
  }

  @Override
  public String testConnection() {
    return Operations.test(pool, pool.view().mainSubPool().orElse(null));
  }

  @Override
  public String testConnection(String key) {
    return Operations.test(pool, find(key));
  }

  @Override
  public String closeConnection(long id) {
    if (!pool.closeConnection(id)) {
      throw Operations.noSuchConnection(pool, id);
    }
    return done("closed connection " + id);
  }

  @Override
  public String closeConnection(long id, long lease) {
    return Operations.close(pool, id, lease);
  }

  @Override
  public String suspend() {
    return done(
        pool.setSuspended(true)
            ? "suspended; borrowers wait until it is resumed"
            : "was already suspended");
  }

  @Override
  public String resume() {
    return done(pool.setSuspended(false) ? "resumed" : "was not suspended");
  }

  @Override
  public String resetStatistics() {
    pool.view().resetStatistics();
    managed.connectorCounts().reset();
    managed.topology().resetSwitchCount();
    return done("the statistics were reset");
  }

  @Override
  public String configure(String name, String value) {
    String setting = Objects.toString(name, "").strip();
    String text = Objects.toString(value, "").strip();
    try {
      managed.change(setting, text);
    } catch (SettingsException e) {
      throw refusal(String.valueOf(e.getMessage()));
    }
    boolean uncapped = setting.matches("(?i)maxTotal(PerKey)?") && text.startsWith("-");
    return done(setting + " is now " + text + (uncapped ? ", which lifts the cap" : ""));
  }

  @Override
  public String reload() {
    try {
      return done(managed.reload());
    } catch (SettingsException e) {
      String problem = String.valueOf(e.getMessage());
      throw refusal(problem + (problem.matches("(?s).*[.?]") ? "" : ".") + " Nothing has changed");
    }
  }

  @Override
  public Map<String, HostStatus> getHosts() {
    return managed.topology().hosts();
  }

  @Override
  public Map<String, String> getHostRoles() {
    return getHosts().values().stream()
        .collect(Collectors.toMap(HostStatus::host, HostStatus::role));
  }

  @Override
  public long getSwitchCount() {
    return managed.topology().switchCount();
  }

  @Override
  public int getMaxTotal() {
    return settings().maxTotal();
  }

  @Override
  public void setMaxTotal(int value) {
    configure("maxTotal", String.valueOf(value));
  }

  @Override
  public int getMinIdle() {
    return settings().minIdle();
  }

  @Override
  public void setMinIdle(int value) {
    configure("minIdle", String.valueOf(value));
  }

  @Override
  public int getMaxIdle() {
    return settings().maxIdle();
  }

  @Override
  public void setMaxIdle(int value) {
    configure("maxIdle", String.valueOf(value));
  }

  @Override
  public int getMaxTotalPerKey() {
    return settings().maxTotalPerKey();
  }

  @Override
  public void setMaxTotalPerKey(int value) {
    configure("maxTotalPerKey", String.valueOf(value));
  }

  @Override
  public int getMinIdlePerKey() {
    return settings().minIdlePerKey();
  }

  @Override
  public void setMinIdlePerKey(int value) {
    configure("minIdlePerKey", String.valueOf(value));
  }

  @Override
  public int getMaxIdlePerKey() {
    return settings().maxIdlePerKey();
  }

  @Override
  public void setMaxIdlePerKey(int value) {
    configure("maxIdlePerKey", String.valueOf(value));
  }

  @Override
  public long getMaxWaitMillis() {
    return settings().maxWaitMillis();
  }

  @Override
  public void setMaxWaitMillis(long value) {
    configure("maxWaitMillis", String.valueOf(value));
  }

  @Override
  public long getConnectTimeoutMillis() {
    return settings().connectTimeoutMillis();
  }

  @Override
  public void setConnectTimeoutMillis(long value) {
    configure("connectTimeoutMillis", String.valueOf(value));
  }

  @Override
  public long getMaxConnLifetimeMillis() {
    return settings().maxConnLifetimeMillis();
  }

  @Override
  public void setMaxConnLifetimeMillis(long value) {
    configure("maxConnLifetimeMillis", String.valueOf(value));
  }

  @Override
  public long getMinEvictableIdleTimeMillis() {
    return settings().minEvictableIdleTimeMillis();
  }

  @Override
  public void setMinEvictableIdleTimeMillis(long value) {
    configure("minEvictableIdleTimeMillis", String.valueOf(value));
  }

  @Override
  public long getSoftMinEvictableIdleTimeMillis() {
    return settings().softMinEvictableIdleTimeMillis();
  }

  @Override
  public void setSoftMinEvictableIdleTimeMillis(long value) {
    configure("softMinEvictableIdleTimeMillis", String.valueOf(value));
  }

  @Override
  public long getLeakThresholdMillis() {
    return settings().leakThresholdMillis();
  }

  @Override
  public void setLeakThresholdMillis(long value) {
    configure("leakThresholdMillis", String.valueOf(value));
  }

  private PoolSettings settings() {
    return managed.configuration().values();
  }

  private SubPool<?, ?> find(@Nullable String label) {
    String text = Objects.toString(label, "");
    SubPool<?, ?> subPool = pool.labelled(text);
    if (subPool == null) {
      throw refusal(Texts.nameOf(pool.name()) + " has no live key " + Texts.quote(text));
    }
    return subPool;
  }

  private String done(String what) {
    return Operations.done(pool, null, what);
  }
}
