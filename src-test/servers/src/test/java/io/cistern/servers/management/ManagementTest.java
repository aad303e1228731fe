package io.cistern.servers.management;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs the management checks on one {@link Stage}, which takes seconds to deploy. */
class ManagementTest {
  private static Stage stage;

  @BeforeAll
  static void open() throws Exception {
    stage = new Stage();
    stage.open();
  }

  @AfterEach
  void tidy() throws Exception {
    stage.tidy();
  }

  @AfterAll
  static void close() throws Exception {
    stage.close();
  }

  @Nested
  class Jmx extends JmxChecks {
    Jmx() {
      super(stage);
    }
  }

  @Nested
  class Prometheus extends PrometheusChecks {
    Prometheus() {
      super(stage);
    }
  }

  @Nested
  class Roles extends RoleChecks {}

  @Nested
  class Api extends ApiChecks {
    Api() {
      super(stage);
    }
  }

  @Nested
  class Incidents extends IncidentChecks {
    Incidents() {
      super(stage);
    }
  }

  @Nested
  @EnabledIfSystemProperty(
      named = "server",
      matches = "wildfly",
      disabledReason = "The page is the same on every server")
  class Page extends PageChecks {
    Page() {
      super(stage);
    }
  }
}
