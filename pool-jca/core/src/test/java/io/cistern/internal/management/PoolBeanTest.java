package io.cistern.internal.management;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolStatus;
import io.cistern.mbeans.SettingInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanFeatureInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanOperationInfo;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

class PoolBeanTest extends ManagedFixture {
  @Test
  void everyMemberHasARealNameAndDescription() throws Exception {
    manage();
    makeIdle("a", 1);
    eventually(() -> assertThat(registered()).hasSize(2));
    for (ObjectName name : List.of(NAME, ObjectNames.subPool("test", 1, "a"))) {
      MBeanInfo info = SERVER.getMBeanInfo(name);
      List<MBeanFeatureInfo> members = new ArrayList<>(List.of(info.getAttributes()));
      for (MBeanOperationInfo operation : info.getOperations()) {
        members.add(operation);
        members.addAll(List.of(operation.getSignature()));
      }
      assertThat(members)
          .allSatisfy(
              member -> {
                assertThat(member.getName()).doesNotMatch("(p|arg)\\d");
                assertThat(member.getDescription()).contains(" ").doesNotContain("exposed for");
              });
      assertThat(info.getOperations()[0].getName()).isEqualTo("explain");
    }
  }

  @Test
  void eachWritableAttributeIsTheLiveSettingOfItsName() throws Exception {
    manage();
    int tried = 0;
    for (MBeanAttributeInfo attribute : SERVER.getMBeanInfo(NAME).getAttributes()) {
      if (attribute.isWritable()) {
        String name = attribute.getName();
        String setting = Character.toLowerCase(name.charAt(0)) + name.substring(1);
        Object before = SERVER.getAttribute(NAME, name);
        Object seven = before instanceof Long ? (Object) 7L : (Object) 7;
        SERVER.setAttribute(NAME, new Attribute(name, seven));
        assertThat(SERVER.getAttribute(NAME, name)).isEqualTo(seven);
        assertThat(bean.listSettings())
            .filteredOn(info -> info.value().equals("7") && info.live())
            .extracting(SettingInfo::name)
            .containsExactly(setting);
        SERVER.setAttribute(NAME, new Attribute(name, before));
        tried++;
      }
    }
    assertThat(tried).isEqualTo(12);
  }

  @Test
  void aRaisedCapServesAWaiter() throws Exception {
    manage("maxTotal=1");
    borrow("a");
    Future<Slot<Stub>> waiter = queue("a");
    bean.setMaxTotal(2);
    served(waiter);
    assertThat(bean.getNumActive()).isEqualTo(2);
  }

  @Test
  void aBadValueIsRefusedWithAnExceptionOfTheJdkAndChangesNothing() {
    manage("maxTotal=3");
    Map<String, String> before = bean.getSettings();
    Map.of(
            "maxTotal=0", "maxTotal is 0",
            "minIdle=4", "above maxTotal",
            "maxWaitMillis=soon", "maxWaitMillis",
            "maxTotal=", "needs a value",
            "maxTotl=4", "maxTotal",
            "url=other", "cannot change")
        .forEach(
            (change, cause) -> {
              String[] parts = change.split("=", 2);
              assertThatThrownBy(() -> bean.configure(parts[0], parts[1]))
                  .isExactlyInstanceOf(IllegalArgumentException.class)
                  .hasNoCause()
                  .hasMessageContaining(cause);
            });
    assertThat(bean.getSettings()).isEqualTo(before);
  }

  @Test
  void noSecretCanBeRead() throws Exception {
    manage("url=stub://me:hunter-1@host?password=hunter-2", "password=hunter-3");
    makeIdle("a#hunter-4", 1);
    StringBuilder all = new StringBuilder(bean.explain() + bean.testConnection());
    all.append(bean.listSettings()).append(bean.listKeys()).append(bean.listConnections());
    for (MBeanAttributeInfo attribute : SERVER.getMBeanInfo(NAME).getAttributes()) {
      all.append(SERVER.getAttribute(NAME, attribute.getName()));
    }
    assertThat(all).contains("stub://me:***@host").doesNotContain("hunter");
    assertThatThrownBy(() -> bean.configure("password", "hunter-5"))
        .hasMessageNotContaining("hunter");
  }

  @Test
  void explainNamesTheBusiestKeyAndTheLongestHolder() throws Exception {
    manage("maxTotal=3");
    borrow("a");
    long oldest = bean.listConnections().get(0).id();
    pass(100);
    pass(5000);
    borrow("b", 2);
    assertThat(queue("a")).isNotDone();

    assertThat(bean.getLongestHeldMillis()).isBetween(5000L, 5100L);
    assertThat(bean.explain().lines())
        .hasSize(8)
        .startsWith(
            "Pool \"test\" is UP and full.",
            "3 borrowed, 0 idle, 1 waiting; maxTotal is 3.",
            "Borrowed by key: \"b\" 2, \"a\" 1",
            "",
            "Held longest:")
        .element(5)
        .asString()
        .matches(
            "  5\\.[01] s by thread \".+\" \\(connection " + oldest + ", lease 1, key \"a\"\\)");
  }

  @Test
  void aTestThatCouldOnlyQueueSaysSoAtOnce() {
    manage("maxTotal=1");
    Slot<Stub> slot = borrow("a");
    assertThat(bean.testConnection()).endsWith("not tested, because every connection is borrowed");
    release(slot);
    bean.suspend();
    assertThat(bean.testConnection("a")).endsWith("not tested, because the pool is suspended");
    bean.resume();
    assertThat(bean.testConnection("a")).contains("the test succeeded");
    assertThat(slot.connection().validations).hasValue(1);
  }

  @Test
  void anOperationOnOneKeyLeavesTheOthersAndSaysWhatItDid() {
    manage();
    makeIdle("a", 3);
    makeIdle("b", 1);
    borrow("a");
    assertThat(bean.clear("a"))
        .isEqualTo(
            "Pool \"test\", key \"a\": clear closed 2 idle connections, and will close 1 borrowed connection on return");
    assertThat(bean.getNumIdle()).isEqualTo(1);
    eventually(() -> assertThat(bean.explain()).contains("Closed by reason: CLEARED 2\n"));
    assertThatThrownBy(() -> bean.evict("c")).hasMessageContaining("no live key \"c\"");
  }

  @Test
  void countsHoldTogetherUnderLoad() throws Exception {
    manage("maxTotal=3", "maxWaitMillis=-1");
    makeIdle("a", 3);
    bean.resetStatistics();
    ExecutorService threads = Executors.newFixedThreadPool(5);
    Callable<?> work =
        () -> {
          for (int i = 0; i < 20_000; i++) {
            release(pool.borrow("a"));
          }
          return null;
        };
    List<? extends Future<?>> running =
        Stream.generate(() -> threads.submit(work)).limit(5).toList();
    threads.shutdown();
    long borrowed = 0;
    for (int i = 0; i < 10_000 && !threads.isTerminated(); i++) {
      PoolStatus status = bean.getStatus();
      assertThat(status.numActive() + status.numIdle()).isEqualTo(3).isEqualTo(status.numTotal());
      assertThat(status.peakActive()).isBetween(status.numActive(), 3);
      assertThat(status.borrowedCount()).isGreaterThanOrEqualTo(borrowed);
      borrowed = status.borrowedCount();
    }
    for (Future<?> each : running) {
      each.get(2, TimeUnit.MINUTES);
    }
    assertThat(bean.getBorrowedCount()).isEqualTo(100_000);
    assertThat(bean.getWaitTime().count()).isEqualTo(100_000);
  }
}
