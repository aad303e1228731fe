package io.cistern.ejb.internal;

import io.cistern.ejb.PoolAdminException;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;

/**
 * The pools in this JVM, by id. Each adapter has its own copy of the MBeans' classes, so only open
 * types may cross: the proxies rebuild this module's records from them.
 */
final class Pools {
  private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();

  interface FurtherWork<T> {
    T on(FurtherMembers members) throws JMException;
  }

  /** Reads every pool, and leaves out any that stops meanwhile. */
  <T> Map<String, T> readAll(BiFunction<String, PoolMXBean, T> reader) {
    Map<String, T> read = new TreeMap<>();
    names()
        .forEach(
            (id, name) ->
                whileRunning(name, pool -> reader.apply(id, pool))
                    .ifPresent(value -> read.put(id, value)));
    return read;
  }

  <T> T call(String id, Function<PoolMXBean, T> work) throws PoolAdminException {
    try {
      return Optional.ofNullable(names().get(id))
          .flatMap(name -> whileRunning(name, work))
          .orElseThrow(() -> noSuchPool(id));
    } catch (IllegalArgumentException e) {
      throw new PoolAdminException(String.valueOf(e.getMessage()));
    }
  }

  <T> T callFurther(String id, FurtherWork<T> work) throws PoolAdminException {
    ObjectName name = Optional.ofNullable(names().get(id)).orElseThrow(() -> noSuchPool(id));
    try {
      return work.on(new FurtherMembers(server, name));
    } catch (InstanceNotFoundException e) {
      throw noSuchPool(id);
    } catch (JMException | RuntimeMBeanException | IllegalArgumentException e) {
      Throwable reason = e.getCause() != null ? e.getCause() : e;
      throw new PoolAdminException(String.valueOf(reason.getMessage()));
    }
  }

  private static PoolAdminException noSuchPool(String id) {
    return new PoolAdminException("There is no pool with the id " + id);
  }

  private <T> Optional<T> whileRunning(ObjectName name, Function<PoolMXBean, T> work) {
    try {
      return Optional.of(work.apply(JMX.newMXBeanProxy(server, name, PoolMXBean.class)));
    } catch (UndeclaredThrowableException e) {
      if (e.getCause() instanceof InstanceNotFoundException) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private Map<String, ObjectName> names() {
    Map<String, ObjectName> names = new HashMap<>();
    for (ObjectName name : server.queryNames(ObjectNames.ALL_POOLS, null)) {
      String instance = name.getKeyProperty("instance");
      names.put(
          name.getKeyProperty("name") + (instance == null ? "" : ",instance=" + instance), name);
    }
    return names;
  }
}
