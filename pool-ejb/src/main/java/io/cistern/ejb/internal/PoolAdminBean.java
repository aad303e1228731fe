package io.cistern.ejb.internal;

import io.cistern.ejb.Detail;
import io.cistern.ejb.OperationInfo;
import io.cistern.ejb.PoolAdmin;
import io.cistern.ejb.PoolAdminException;
import io.cistern.ejb.PoolSummary;
import io.cistern.ejb.RemotePoolAdmin;
import io.cistern.ejb.Sample;
import io.cistern.mbeans.ConnectionInfo;
import io.cistern.mbeans.KeyStatus;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.SettingInfo;
import io.cistern.mbeans.StatementInfo;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import jakarta.annotation.Resource;
import jakarta.annotation.security.DeclareRoles;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ejb.ConcurrencyManagement;
import jakarta.ejb.ConcurrencyManagementType;
import jakarta.ejb.Local;
import jakarta.ejb.Remote;
import jakarta.ejb.SessionContext;
import jakarta.ejb.Singleton;
import jakarta.ejb.Startup;
import jakarta.ejb.TransactionAttribute;
import jakarta.ejb.TransactionAttributeType;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A method needs the administrator's role unless it says otherwise. The container takes no lock, so
 * a slow test of one pool holds up no other call; {@link History} guards the only state.
 */
@Singleton(name = "PoolAdmin")
@Startup
@Local(PoolAdmin.class)
@Remote(RemotePoolAdmin.class)
@DeclareRoles({PoolAdmin.MONITOR, PoolAdmin.ADMIN})
@RolesAllowed(PoolAdmin.ADMIN)
@ConcurrencyManagement(ConcurrencyManagementType.BEAN)
@TransactionAttribute(TransactionAttributeType.NOT_SUPPORTED)
public class PoolAdminBean implements PoolAdmin {
  private static final System.Logger LOG = System.getLogger("io.cistern.admin");

  private final Pools pools = new Pools();
  private final History history = new History();

  // With an EJB timer, GlassFish hangs at its start if automatic transaction recovery is on.
  private final ScheduledExecutorService sampler =
      Executors.newSingleThreadScheduledExecutor(PoolAdminBean::samplerThread);

  @Resource
  @SuppressWarnings("NullAway.Init") // The container injects this field.
  SessionContext context;

  @PostConstruct
  @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failures.
  void startSampling() {
    sampler.scheduleWithFixedDelay(this::sample, 0, 2, TimeUnit.SECONDS);
  }

  @PreDestroy
  void stopSampling() {
    sampler.shutdown();
  }

  private static Thread samplerThread(Runnable task) {
    Thread thread = new Thread(task, "cistern-admin-sampler");
    thread.setDaemon(true);
    return thread;
  }

  private void sample() {
    try {
      history.add(System.currentTimeMillis(), pools.readAll((id, pool) -> pool.getStatus()));
    } catch (RuntimeException | OutOfMemoryError e) {
      // A failure that escaped would cancel all later samples.
      LOG.log(Level.WARNING, "The pools could not be sampled", e);
    }
  }

  @Override
  @RolesAllowed({MONITOR, ADMIN})
  public List<PoolSummary> pools() {
    return new PortableList<>(pools.readAll(PoolAdminBean::summarize).values());
  }

  @Override
  @RolesAllowed({MONITOR, ADMIN})
  public List<Sample> history(String pool) throws PoolAdminException {
    return list(pool, running -> history.of(pool));
  }

  @Override
  @RolesAllowed({MONITOR, ADMIN})
  public List<KeyStatus> keys(String pool) throws PoolAdminException {
    return list(pool, PoolMXBean::listKeys);
  }

  @Override
  @RolesAllowed({MONITOR, ADMIN})
  public List<ConnectionInfo> connections(String pool, boolean withStacks)
      throws PoolAdminException {
    return list(
        pool, withStacks ? PoolMXBean::listConnectionsWithStacks : PoolMXBean::listConnections);
  }

  @Override
  @RolesAllowed({MONITOR, ADMIN})
  public List<SettingInfo> settings(String pool) throws PoolAdminException {
    return list(pool, PoolMXBean::listSettings);
  }

  @Override
  @RolesAllowed({MONITOR, ADMIN})
  public List<StatementInfo> statements(String pool) throws PoolAdminException {
    return list(pool, PoolMXBean::listStatements);
  }

  @Override
  @RolesAllowed({MONITOR, ADMIN})
  public List<Detail> details(String pool) throws PoolAdminException {
    return new PortableList<>(pools.callFurther(pool, FurtherMembers::details));
  }

  @Override
  @RolesAllowed({MONITOR, ADMIN})
  public List<OperationInfo> operations(String pool) throws PoolAdminException {
    return new PortableList<>(pools.callFurther(pool, FurtherMembers::operations));
  }

  @Override
  public String invoke(String pool, String name) throws PoolAdminException {
    return logged(pools.callFurther(pool, members -> members.invoke(name)));
  }

  @Override
  public String evict(String pool, @Nullable String key) throws PoolAdminException {
    return operate(pool, bean -> key == null ? bean.evict() : bean.evict(key));
  }

  @Override
  public String clear(String pool, @Nullable String key) throws PoolAdminException {
    return operate(pool, bean -> key == null ? bean.clear() : bean.clear(key));
  }

  @Override
  public String clearTenant(String pool, String tenant) throws PoolAdminException {
    return operate(pool, bean -> bean.clearTenant(tenant));
  }

  @Override
  public String testConnection(String pool, @Nullable String key) throws PoolAdminException {
    return operate(pool, bean -> key == null ? bean.testConnection() : bean.testConnection(key));
  }

  @Override
  public String closeConnection(String pool, long id) throws PoolAdminException {
    return operate(pool, bean -> bean.closeConnection(id));
  }

  @Override
  public String closeLease(String pool, long id, long lease) throws PoolAdminException {
    return operate(pool, bean -> bean.closeConnection(id, lease));
  }

  @Override
  public String suspend(String pool) throws PoolAdminException {
    return operate(pool, PoolMXBean::suspend);
  }

  @Override
  public String resume(String pool) throws PoolAdminException {
    return operate(pool, PoolMXBean::resume);
  }

  @Override
  public String resetStatistics(String pool) throws PoolAdminException {
    return operate(pool, PoolMXBean::resetStatistics);
  }

  @Override
  public String configure(String pool, String name, String value) throws PoolAdminException {
    return operate(pool, bean -> bean.configure(name, value));
  }

  private <T> List<T> list(String pool, Function<PoolMXBean, List<T>> reader)
      throws PoolAdminException {
    return new PortableList<>(pools.call(pool, reader));
  }

  private String operate(String pool, Function<PoolMXBean, String> operation)
      throws PoolAdminException {
    return logged(pools.call(pool, operation));
  }

  private String logged(String done) {
    String user = context.getCallerPrincipal().getName();
    LOG.log(Level.INFO, () -> "By user " + user + ": " + done);
    return done;
  }

  private static PoolSummary summarize(String id, PoolMXBean pool) {
    return new PoolSummary(
        id,
        pool.getPoolName(),
        pool.getKind(),
        pool.getUrl(),
        pool.getStatus(),
        pool.getWaitTime(),
        pool.getHoldTime(),
        pool.getConnectTime(),
        pool.getDestroyedByReason(),
        pool.getSessionResetCount(),
        pool.getStatementCacheHits(),
        pool.getStatementCacheMisses(),
        pool.getFailedAfterCommitCount());
  }
}
