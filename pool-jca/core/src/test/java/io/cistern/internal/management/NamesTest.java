package io.cistern.internal.management;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.mbeans.ObjectNames;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NamesTest extends ManagedFixture {
  @Test
  void plainNamesAreNotQuoted() {
    manage("poolName=jdbc/main pool");
    makeIdle("é-1", 1);
    awaitNames("type=Pool,name=jdbc/main pool", "type=SubPool,name=jdbc/main pool,key=é-1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a,type=Pool", "a:b", "*", "?", "\"a\"", "a\\\""})
  void aNameThatIsSpecialToJmxStaysOneValue(String text) {
    manage("poolName=" + text);
    makeIdle(text, 1);
    String quoted = ObjectName.quote(text);
    awaitNames("type=Pool,name=" + quoted, "type=SubPool,name=" + quoted + ",key=" + quoted);
  }

  @Test
  void poolsThatShareANameKeepTheirOwnMBeans() {
    ManagedPool<?, ?> first = manage("maxTotal=1");
    manage("maxTotal=2");
    makeIdle("a", 1);
    assertThat(bean.getMaxTotal()).isEqualTo(1);
    first.close();
    awaitNames("type=Pool,name=test,instance=2", "type=SubPool,name=test,key=a,instance=2");
  }

  @Test
  void aKeysMBeanGoesWhenItRetiresAndComesBackWithIt() throws Exception {
    manage("keyIdleTimeMillis=1000", "timeBetweenEvictionRunsMillis=100");
    makeIdle("a", 1);
    awaitNames("type=Pool,name=test", "type=SubPool,name=test,key=a");
    passUntil(() -> assertThat(registered()).containsExactly("type=Pool,name=test"));
    borrow("a");
    awaitNames("type=Pool,name=test", "type=SubPool,name=test,key=a");
    assertThat(SERVER.getAttribute(ObjectNames.subPool("test", 1, "a"), "NumActive")).isEqualTo(1);
  }

  @Test
  void closingLeavesNoMBean() throws Exception {
    ManagedPool<?, ?> managed = manage();
    makeIdle("a", 1);
    managed.close();
    assertThat(registered()).isEmpty();
  }

  private static void awaitNames(String... names) {
    eventually(() -> assertThat(registered()).containsExactlyInAnyOrder(names));
  }
}
