package io.cistern.internal.management;

import io.cistern.SettingsException;
import io.cistern.internal.stats.Health;
import io.cistern.internal.text.Texts;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.Percentiles;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.PoolStatus;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/**
 * The MBean of a pool that its settings keep from starting. It is DOWN with the error, its counts
 * are zero, and it refuses to be steered.
 *
 * <p>The class's monitor guards {@code LISTED} and each instance's fields. An instance's MBean is
 * registered exactly while the instance is in {@code LISTED}.
 */
public final class FailedPool {
  private static final Map<ObjectName, FailedPool> LISTED = new HashMap<>();

  private final String kind;
  private @Nullable ObjectName name;
  private volatile String poolName = "";
  private volatile String problem = "";
  private volatile Instant since = Instant.EPOCH;

  /** Lists nothing yet. The kind is JDBC or Redis. */
  public FailedPool(String kind) {
    this.kind = kind;
  }

  /** Lists the pool with this error, in place of any earlier one. */
  public void show(SettingsException error) {
    synchronized (FailedPool.class) {
      if (!error.poolName().equals(poolName)) {
        withdraw();
      }
      String message = String.valueOf(error.getMessage());
      if (!message.equals(problem)) {
        since = Instant.now().truncatedTo(ChronoUnit.SECONDS);
      }
      poolName = error.poolName();
      problem = message;
      for (int instance = 1; name == null; instance++) {
        ObjectName wanted = ObjectNames.pool(poolName, instance);
        if (Publisher.register(newBean(), wanted)) {
          name = wanted;
          LISTED.put(wanted, this);
        }
      }
    }
  }

  public void withdraw() {
    synchronized (FailedPool.class) {
      if (name != null) {
        Publisher.unregister(name);
        LISTED.remove(name);
        name = null;
      }
    }
  }

  /** Frees a name for a pool that has started, which is mostly the corrected pool itself. */
  static synchronized void giveUp(ObjectName wanted) {
    FailedPool holder = LISTED.get(wanted);
    if (holder != null) {
      holder.withdraw();
    }
  }

  private Object newBean() {
    Object answers =
        Proxy.newProxyInstance(
            PoolMXBean.class.getClassLoader(),
            new Class<?>[] {PoolMXBean.class},
            (proxy, method, arguments) ->
                method.getDeclaringClass() == Object.class
                    ? method.invoke(this, arguments)
                    : answer(method));
    return DescribedMBean.emitting((PoolMXBean) answers, PoolMXBean.class, new Notifier());
  }

  private Object answer(Method method) {
    String down = Health.DOWN.name();
    String failure = since + " The pool cannot start. " + problem;
    return switch (method.getName()) {
      case "getPoolName" -> poolName;
      case "getKind" -> kind;
      case "getHealth" -> down;
      case "getLastFailure" -> failure;
      case "getStatus" -> new PoolStatus(down, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, failure);
      case "explain" -> Texts.nameOf(poolName) + " is DOWN, and cannot start.\n" + problem;
      case "testConnection" -> Texts.nameOf(poolName) + ": the test failed. " + failure;
      default -> {
        if (!method.getName().matches("(get|list)[A-Z].*")) {
          throw new IllegalArgumentException("The pool cannot start. " + problem);
        }
        yield emptyValueOf(method.getReturnType());
      }
    };
  }

  private static Object emptyValueOf(Class<?> type) {
    if (type.isPrimitive()) {
      return Array.get(Array.newInstance(type, 1), 0);
    } else if (type == Percentiles.class) {
      return new Percentiles(0, 0, 0, 0, 0, 0);
    }
    return type == List.class ? List.of() : type == Map.class ? Map.of() : "";
  }
}
