package io.cistern.ejb.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.ejb.Detail;
import io.cistern.ejb.OperationInfo;
import java.util.List;
import java.util.Map;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import javax.management.StandardMBean;
import org.junit.jupiter.api.Test;

public class FurtherMembersTest {
  public record Host(String address, String role) {}

  public interface NewerMXBean {
    default int getNumActive() {
      return 1;
    }

    default long getSavedCount() {
      return 7;
    }

    default Map<String, Long> getPinsByReason() {
      return Map.of("CURSOR", 2L);
    }

    default Map<String, Host> getStandbys() {
      return Map.of("b", new Host("b:5432", "STANDBY"));
    }

    default List<Host> listHosts() {
      return List.of(new Host("a:5432", "PRIMARY"));
    }

    default String reload() {
      return "reloaded";
    }

    default String suspend() {
      return "suspended";
    }
  }

  @Test
  void membersThatPoolAdminDoesNotKnowBecomeTablesAndOperations() throws Exception {
    MBeanServer server = MBeanServerFactory.newMBeanServer();
    ObjectName name = new ObjectName("io.cistern:type=Pool,name=newer");
    server.registerMBean(
        new StandardMBean(new NewerMXBean() {}, NewerMXBean.class, true) {
          @Override
          protected int getImpact(MBeanOperationInfo operation) {
            return operation.getName().startsWith("list")
                ? MBeanOperationInfo.INFO
                : MBeanOperationInfo.ACTION_INFO;
          }
        },
        name);
    FurtherMembers members = new FurtherMembers(server, name);

    assertThat(members.details())
        .extracting(Detail::rows)
        .containsExactly(
            List.of(List.of("SavedCount", "7", "SavedCount")),
            List.of(List.of("CURSOR", "2")),
            List.of(List.of("b", "b:5432", "STANDBY")),
            List.of(List.of("a:5432", "PRIMARY")));
    assertThat(members.operations()).extracting(OperationInfo::name).containsExactly("reload");
    assertThat(members.invoke("reload")).isEqualTo("reloaded");
    assertThatThrownBy(() -> members.invoke("listHosts")).hasMessageContaining("no further");
  }
}
