package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cistern.adapter.FakeServer;
import io.cistern.servers.app.Sql;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import io.cistern.test.Redis;
import jakarta.resource.spi.ManagedConnectionFactory;
import jakarta.resource.spi.ResourceAdapter;
import jakarta.resource.spi.ResourceAdapterAssociation;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import javax.management.ObjectName;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Some servers take an EAR's files away while they stop its adapter. This does so every time, with
 * the packaged RAR, and a failure names the classes that were not preloaded.
 */
class ClosedLoaderTest {
  private final FakeServer server = new FakeServer();
  private final Set<String> askedTooLate = new ConcurrentSkipListSet<>();

  @Test
  void theAdapterStopsCleanlyThoughItCanLoadNoMoreClasses(@TempDir Path folder) throws Exception {
    Backends.createDatabase("unloaded");
    try (Redis redis = Redis.start();
        RarLoader rar = new RarLoader(unpack(folder))) {
      ResourceAdapter adapter = (ResourceAdapter) rar.make("CisternResourceAdapter");
      adapter.start(server.context());
      DataSource jdbc = (DataSource) bind(rar, adapter, "Jdbc", Backends.postgres("unloaded"));
      Sql.run(jdbc, "select 1");
      Object cache = bind(rar, adapter, "Redis", Map.of("url", redis.url()));
      Method borrow =
          rar.loadClass("io.cistern.redis.RedisConnectionFactory").getMethod("getConnection");
      ((AutoCloseable) borrow.invoke(cache)).close();
      assertThat(threadsOf(rar)).isNotEmpty();

      rar.close();
      Throwable failure = catchThrowable(adapter::stop);

      assertThat(failure).as("It asked for %s", askedTooLate).isNull();
      soon()
          .atMost(Duration.ofSeconds(20))
          .untilAsserted(
              () -> {
                String why = "It asked for " + askedTooLate;
                assertThat(Backends.sessions("unloaded")).as(why).isZero();
                assertThat(redis.cli("client", "list")).as(why).hasLineCount(1);
                assertThat(threadsOf(rar)).as(why).isEmpty();
                assertThat(
                        ManagementFactory.getPlatformMBeanServer()
                            .queryNames(new ObjectName("io.cistern:name=unloaded,*"), null))
                    .as(why)
                    .isEmpty();
              });
      assertThat(askedTooLate).noneMatch(name -> name.matches("(io|reactor)\\..*"));
    }
  }

  /** Returns the connection factory of a new pool. */
  private Object bind(
      RarLoader rar, ResourceAdapter adapter, String kind, Map<String, String> settings)
      throws Exception {
    ManagedConnectionFactory factory =
        (ManagedConnectionFactory) rar.make(kind + "ManagedConnectionFactory");
    ((ResourceAdapterAssociation) factory).setResourceAdapter(adapter);
    factory.getClass().getMethod("setPoolName", String.class).invoke(factory, "unloaded");
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      String name = setting.getKey();
      String setter = "set" + Character.toUpperCase(name.charAt(0)) + name.substring(1);
      factory.getClass().getMethod(setter, String.class).invoke(factory, setting.getValue());
    }
    return factory.createConnectionFactory(server);
  }

  private static List<Thread> threadsOf(ClassLoader rar) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getContextClassLoader() == rar)
        .toList();
  }

  private static URL[] unpack(Path folder) throws IOException {
    List<URL> jars = new ArrayList<>();
    try (FileSystem rar = FileSystems.newFileSystem(Archives.built("cistern-rar.rar"));
        DirectoryStream<Path> packed = Files.newDirectoryStream(rar.getPath("/"), "*.jar")) {
      for (Path jar : packed) {
        jars.add(Files.copy(jar, folder.resolve(jar.getFileName().toString())).toUri().toURL());
      }
    }
    return jars.toArray(URL[]::new);
  }

  /** Sees the RAR's jars, the JDK and the Jakarta API. */
  private final class RarLoader extends URLClassLoader {
    private volatile boolean closed;

    RarLoader(URL[] jars) {
      super(jars, getPlatformClassLoader());
    }

    Object make(String simpleName) throws ReflectiveOperationException {
      return loadClass("io.cistern.adapter." + simpleName).getConstructor().newInstance();
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      if (name.startsWith("jakarta.")) {
        return Class.forName(name);
      }
      if (closed) {
        askedTooLate.add(name);
      }
      return super.findClass(name);
    }

    @Override
    public void close() throws IOException {
      closed = true;
      super.close();
    }
  }
}
