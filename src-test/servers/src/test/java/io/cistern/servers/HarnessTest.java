package io.cistern.servers;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.servers.harness.AppServer;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.naming.InitialContext;
import org.jboss.arquillian.container.test.api.Deployment;
import org.jboss.arquillian.container.test.api.RunAsClient;
import org.jboss.arquillian.junit5.container.annotation.ArquillianTest;
import org.jboss.shrinkwrap.api.ShrinkWrap;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;

@ArquillianTest
class HarnessTest {
  @Deployment
  static WebArchive application() {
    return ShrinkWrap.create(WebArchive.class, "harness.war");
  }

  @Test
  @SuppressWarnings("BanJNDI") // A constant name.
  void runsInsideTheServer() throws Exception {
    Assertions.assertNotNull(InitialContext.doLookup("java:comp/UserTransaction"));
  }

  @Test
  @RunAsClient
  void jmxAnswersAnotherProcess() throws Exception {
    try (JMXConnector jmx = AppServer.current().jmx()) {
      Object pid =
          jmx.getMBeanServerConnection()
              .getAttribute(new ObjectName("java.lang:type=Runtime"), "Pid");
      assertThat(pid).isNotEqualTo(ProcessHandle.current().pid());
    }
  }
}
