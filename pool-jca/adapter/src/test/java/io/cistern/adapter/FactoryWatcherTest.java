package io.cistern.adapter;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.management.JMX;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How a pool follows the server's flush and removal of its factory. */
class FactoryWatcherTest {
  private static final MBeanServer BEANS = ManagementFactory.getPlatformMBeanServer();
  private static final ObjectName BROKEN = ObjectNames.pool("broken", 1);

  private final FakeServer server = new FakeServer();
  private final CisternResourceAdapter adapter = new CisternResourceAdapter();
  private final PoolMXBean pool =
      JMX.newMXBeanProxy(BEANS, ObjectNames.pool("watched", 1), PoolMXBean.class);
  private DataSource source;

  @BeforeEach
  void start() throws Exception {
    adapter.start(server.context());
    source = bind(server, "1");
    source.getConnection().close();
  }

  @AfterEach
  void stop() {
    adapter.stop();
  }

  @Test
  void aFlushedPoolGoesOnWhenAnotherPoolStartsRightAfterwards() throws Exception {
    try (Connection held = source.getConnection()) {
      server.flush();
      bind(new FakeServer(), "2").getConnection().close();

      assertThat(held.isValid(1)).isTrue();
      assertThat(pool.getMaxTotal()).isEqualTo(1);
    }
  }

  @Test
  void aRemovedPoolLeavesItsNameToThePoolThatStartsRightAfterwards() throws Exception {
    server.onAllocation =
        () -> {
          throw new IllegalStateException("removed");
        };
    server.flush();
    bind(new FakeServer(), "2");

    assertThat(pool.getMaxTotal()).isEqualTo(2);
  }

  @Test
  void anErrorInACheckDoesNotEndTheWatch() throws Exception {
    // The watch has made its first call, so the next call is the check.
    await().until(() -> server.pooled.size() == 2);
    AtomicBoolean failed = new AtomicBoolean();
    server.onAllocation =
        () -> {
          if (!failed.getAndSet(true)) {
            throw new StackOverflowError("on purpose");
          }
          throw new IllegalStateException("removed");
        };
    server.flush();

    await().until(() -> !BEANS.isRegistered(ObjectNames.pool("watched", 1)));
  }

  @Test
  void aPoolWithAMisspeltSettingIsListedAsDownAndStartsOnceItIsCorrected(@TempDir Path folder)
      throws Exception {
    Path file = Files.writeString(folder.resolve("broken"), "url=jdbc:h2:mem:\nmaxTotl=5");
    bindFile(new FakeServer(), file);
    PoolMXBean broken = JMX.newMXBeanProxy(BEANS, BROKEN, PoolMXBean.class);

    assertThat(broken.getStatus().health()).isEqualTo("DOWN");
    assertThat(broken.getLastFailure()).contains("cannot start", "maxTotl");
    assertThatThrownBy(broken::suspend).hasMessageContaining("maxTotl");
    for (MBeanAttributeInfo attribute : BEANS.getMBeanInfo(BROKEN).getAttributes()) {
      assertThat(BEANS.getAttribute(BROKEN, attribute.getName())).isNotNull();
    }

    Files.writeString(file, "url=jdbc:h2:mem:\nmaxTotal=5");
    await().atMost(1, MINUTES).ignoreExceptions().until(() -> broken.getMaxTotal() == 5);
    assertThat(broken.getHealth()).isEqualTo("UP");
  }

  @Test
  void aPoolThatCannotStartIsNoLongerListedOnceItIsRemoved(@TempDir Path folder) throws Exception {
    FakeServer manager = new FakeServer();
    bindFile(manager, folder.resolve("missing"));
    await().atMost(1, MINUTES).until(() -> !manager.pooled.isEmpty());
    assertThat(BEANS.isRegistered(BROKEN)).isTrue();
    manager.onAllocation =
        () -> {
          throw new IllegalStateException("removed");
        };
    manager.flush();

    await().atMost(1, MINUTES).until(() -> !BEANS.isRegistered(BROKEN));
  }

  private void bindFile(FakeServer manager, Path file) throws Exception {
    JdbcManagedConnectionFactory factory = new JdbcManagedConnectionFactory();
    factory.setResourceAdapter(adapter);
    factory.setPoolName("broken");
    factory.setConfigFile(file.toString());
    factory.createConnectionFactory(manager);
  }

  private DataSource bind(FakeServer manager, String maxTotal) throws Exception {
    JdbcManagedConnectionFactory factory = new JdbcManagedConnectionFactory();
    factory.setResourceAdapter(adapter);
    factory.setPoolName("watched");
    factory.setUrl("jdbc:h2:mem:");
    factory.setMaxTotal(maxTotal);
    return (DataSource) factory.createConnectionFactory(manager);
  }
}
