package io.cistern.health;

import jakarta.enterprise.context.ApplicationScoped;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;
import org.eclipse.microprofile.health.Readiness;

/**
 * Reports the application as not ready while a pool is DOWN or CLOSED. It borrows nothing. A pool
 * that is full, degraded or suspended is ready, since sending its load elsewhere would not help.
 *
 * <p>All pools in the JVM count, unless the system property {@code cistern.health.pools} or the
 * environment variable {@code CISTERN_HEALTH_POOLS} names some, with commas between them. The
 * response gives each pool's health but no reason, since anybody may read it.
 *
 * <p>Thread-safe.
 */
@Readiness
@ApplicationScoped
public class PoolReadiness implements HealthCheck {
  private static final Set<String> NOT_READY = Set.of("DOWN", "CLOSED");

  @Override
  public HealthCheckResponse call() {
    Map<String, String> healths;
    try {
      healths = readHealths(chosenPools());
    } catch (JMException e) {
      throw new IllegalStateException("Cannot read the MBeans of Cistern's pools", e);
    }
    HealthCheckResponseBuilder response = HealthCheckResponse.named("cistern");
    healths.forEach(response::withData);
    return response.status(healths.values().stream().noneMatch(NOT_READY::contains)).build();
  }

  private static Set<String> chosenPools() {
    String names =
        System.getProperty(
            "cistern.health.pools", Objects.toString(System.getenv("CISTERN_HEALTH_POOLS"), ""));
    return Stream.of(names.split(",", -1))
        .map(String::strip)
        .filter(name -> !name.isEmpty())
        .collect(Collectors.toSet());
  }

  private static Map<String, String> readHealths(Set<String> chosen) throws JMException {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    Map<String, String> healths = new TreeMap<>();
    // Most servers start a pool at its first lookup, which may need a request to be let in.
    chosen.forEach(name -> healths.put(name, "NOT_STARTED"));
    for (ObjectName pool : server.queryNames(new ObjectName("io.cistern:type=Pool,*"), null)) {
      try {
        String name = (String) server.getAttribute(pool, "PoolName");
        String instance = pool.getKeyProperty("instance");
        if (chosen.isEmpty() || chosen.contains(name)) {
          healths.put(
              instance == null ? name : name + ",instance=" + instance,
              (String) server.getAttribute(pool, "Health"));
        }
      } catch (InstanceNotFoundException stoppedMeanwhile) {
        // A pool that has just been removed says nothing about the application.
      }
    }
    return healths;
  }
}
