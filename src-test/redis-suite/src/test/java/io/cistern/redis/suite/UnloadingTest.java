package io.cistern.redis.suite;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.runtime.Ticker;
import io.cistern.internal.settings.Configuration;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.RedisPool;
import io.cistern.redis.internal.config.RedisSettings;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.redis.internal.template.Transactions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** As at an undeployment: the application's threads and the server's workers live on. */
class UnloadingTest extends OneServer {
  /** Runs in a class loader of its own, with its own Cistern, Lettuce, Netty and Reactor. */
  public static final class Deployed implements BiConsumer<String, Executor> {
    @Override
    @SuppressWarnings({"unchecked", "deprecation"})
    public void accept(String url, Executor workers) {
      try (LettuceResources resources = new LettuceResources(true);
          RedisPool pool = start(url, workers, resources)) {
        RedisConnectionFactory factory = pool.factory();
        Consumer<StatefulRedisConnection<String, String>> use =
            connection -> {
              try (connection) {
                connection.sync().set("k", "v");
                connection.reactive().get("k").block();
                connection.async().select(1).isDone();
              }
            };
        List<Runnable> uses =
            List.of(
                () -> use.accept(factory.getConnection()),
                () -> use.accept(factory.getConnection(StatefulRedisMasterReplicaConnection.class)),
                () -> factory.template().opsForValue().get("k"),
                () -> factory.template().subscribe("c", (channel, message) -> {}),
                () -> factory.template().convertAndSend("c", "m"),
                () -> factory.template().executePipelined(all -> all.get("k").isDone()),
                () -> factory.template().executeTransaction(all -> all.get("k").isDone()),
                factory::getRedisClient);
        // Each on a thread of its own, so that no use cleans up after another.
        for (Runnable each : uses) {
          CompletableFuture.runAsync(each, workers).join();
        }
      }
    }
  }

  private static RedisPool start(String url, Executor workers, LettuceResources resources) {
    return new RedisPool(
        Configuration.read(RedisSettings.class, Map.of("url", url, "poolName", "unloaded")),
        UnloadingTest.class.getClassLoader(),
        new PoolRuntime(workers, workers, Ticker.SYSTEM),
        resources,
        Transactions.NONE);
  }

  private Executor serversWorkers() {
    ThreadPoolExecutor lasting = (ThreadPoolExecutor) Executors.newFixedThreadPool(200);
    closing(lasting::shutdownNow);
    lasting.prestartAllCoreThreads();
    return lasting;
  }

  @Test
  void theClassLoaderIsFreedAfterShutdown() throws Exception {
    untilFreed(runInOwnLoader(Deployed.class, server.url(), serversWorkers()));
  }

  /** Is the first to use a pool that outlives it. */
  public static final class Application implements BiConsumer<String, Runnable> {
    private static final ThreadLocal<Object> CONTEXT = new InheritableThreadLocal<>();

    @Override
    public void accept(String unused, Runnable use) {
      CONTEXT.set(this);
      use.run();
      CONTEXT.remove();
    }
  }

  @Test
  void thePoolsThreadsKeepNoApplicationThatMadeThemStart() throws Exception {
    RedisConnectionFactory pool =
        closing(start(server.url(), serversWorkers(), closing(new LettuceResources(true))))
            .factory();
    Runnable use =
        () -> {
          pool.getRedisClient().connect().close();
          pool.template().hasKey("k");
        };
    untilFreed(runInOwnLoader(Application.class, "", use));
  }

  private static void untilFreed(WeakReference<ClassLoader> loader) {
    until(
        () -> {
          System.gc();
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(200));
          return loader.get() == null;
        });
  }

  @SuppressWarnings("unchecked")
  private static <T> WeakReference<ClassLoader> runInOwnLoader(
      Class<? extends BiConsumer<String, T>> code, String url, T argument) throws Exception {
    List<URL> path = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (!entry.isEmpty()) {
        path.add(Path.of(entry).toUri().toURL());
      }
    }
    try (URLClassLoader loader =
        new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      ((BiConsumer<String, T>) loader.loadClass(code.getName()).getConstructor().newInstance())
          .accept(url, argument);
      return new WeakReference<>(loader);
    }
  }
}
