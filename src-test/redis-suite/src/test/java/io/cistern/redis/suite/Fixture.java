package io.cistern.redis.suite;

import io.cistern.mbeans.PoolMXBean;
import io.cistern.redis.CisternRedis;
import io.cistern.test.Ports;
import io.cistern.test.Relay;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import javax.management.JMX;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Pools, relays and threads that end with the test, and what the pools have logged. */
abstract class Fixture {
  private static final AtomicInteger POOLS = new AtomicInteger();
  private static final Logger LOGGER = Logger.getLogger("");

  final List<String> logged = new CopyOnWriteArrayList<>();
  final ExecutorService threads = Executors.newCachedThreadPool();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final Handler handler =
      new Handler() {
        @Override
        public void publish(LogRecord entry) {
          logged.add(new SimpleFormatter().format(entry));
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };

  @BeforeEach
  void listenToTheLog() {
    LOGGER.addHandler(handler);
  }

  @AfterEach
  void closeAll() throws Exception {
    threads.shutdownNow();
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
    LOGGER.removeHandler(handler);
  }

  <T extends AutoCloseable> T closing(T resource) {
    opened.push(resource);
    return resource;
  }

  /** A pool with default settings but for the given ones, each written as name=value. */
  CisternRedis poolAt(String url, String... settings) {
    return closing(new CisternRedis(properties(url, settings)));
  }

  static Properties properties(String url, String... settings) {
    Properties properties = new Properties();
    properties.setProperty("poolName", "redis" + POOLS.incrementAndGet());
    properties.setProperty("url", url);
    for (String setting : settings) {
      int equals = setting.indexOf('=');
      properties.setProperty(setting.substring(0, equals), setting.substring(equals + 1));
    }
    return properties;
  }

  static String urlOf(Relay relay) {
    return "redis://" + Ports.HOST + ":" + relay.port();
  }

  static void until(Callable<Boolean> condition) {
    patiently().until(condition);
  }

  static void eventually(ThrowingRunnable assertion) {
    patiently().ignoreExceptions().untilAsserted(assertion);
  }

  private static ConditionFactory patiently() {
    return Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(45));
  }

  static PoolMXBean bean(CisternRedis pool) {
    return bean(pool.getPoolName());
  }

  static PoolMXBean bean(String poolName) {
    return JMX.newMXBeanProxy(
        ManagementFactory.getPlatformMBeanServer(),
        names("Pool", poolName).iterator().next(),
        PoolMXBean.class);
  }

  static List<String> subPools(CisternRedis pool) {
    return names("SubPool", pool.getPoolName()).stream()
        .map(name -> name.getKeyProperty("key"))
        .toList();
  }

  static Set<ObjectName> names(String type, String poolName) {
    try {
      return ManagementFactory.getPlatformMBeanServer()
          .queryNames(new ObjectName("io.cistern:type=" + type + ",name=" + poolName + ",*"), null);
    } catch (MalformedObjectNameException e) {
      throw new AssertionError(e);
    }
  }
}
