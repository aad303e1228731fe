package io.cistern.servers.management;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.tools.attach.VirtualMachine;
import io.cistern.servers.harness.Http;
import io.cistern.test.Ports;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

abstract class PrometheusChecks {
  static final Path FOLDER = Path.of("../../pool-mbeans/src/main/prometheus");

  private static final Path RULES = FOLDER.resolve("cistern.yaml");
  private static final Path EXPORTER = Path.of("target/exporter/jmx_prometheus_javaagent.jar");

  private final Stage stage;

  PrometheusChecks(Stage stage) {
    this.stage = stage;
  }

  @Test
  void theExporterPublishesEveryPoolAndKeyUnderItsOwnLabels(@TempDir Path folder) throws Exception {
    stage.admin.operate("resetStatistics", "pool", Stage.POOL);
    stage.hold("holder");
    stage.awaitActive(Stage.POOL, 1);
    stage.holdOdd();
    stage.admin.operate("suspend", "pool", Stage.TWIN);

    String page = Http.get(attachExporter());

    String odd = Stage.ODD_ID.substring(1, Stage.ODD_ID.length() - 1);
    String oddLabel = odd.replace("\\", "\\\\").replace("\"", "\\\"");
    assertThat(page.lines())
        .contains(
            "# TYPE cistern_pool_active gauge",
            "# TYPE cistern_pool_borrowed_total counter",
            "cistern_pool_active{pool=\"managed\"} 1.0",
            "cistern_pool_active{pool=\"managed\",pool_instance=\"2\"} 0.0",
            "cistern_pool_max_connections{pool=\"managed\"} 2.0",
            "cistern_pool_timeout_total{pool=\"managed\"} 0.0",
            "cistern_pool_destroyed_total{pool=\"managed\",pool_instance=\"2\",reason=\"BROKEN\"} 0.0",
            "cistern_pool_health{pool=\"managed\",state=\"UP\"} 1.0",
            "cistern_pool_health{pool=\"managed\",pool_instance=\"2\",state=\"SUSPENDED\"} 1.0",
            "cistern_pool_health{pool=\"broken\",state=\"DOWN\"} 1.0",
            "cistern_key_active{key=\"%s\",pool=\"%1$s\"} 1.0".formatted(oddLabel));
    for (String quantile : List.of("0.5", "0.9", "0.99", "0.999")) {
      assertThat(page)
          .contains("cistern_pool_wait_seconds{pool=\"managed\",quantile=\"" + quantile + "\"}");
    }
    Set<String> exported = namesIn(page, "(?m)^(cistern_\\w+)\\{");
    Set<String> documented =
        namesIn(Files.readString(Path.of("../../docs/management.md")), "(cistern_\\w+)");
    // No pool here has several hosts.
    documented.removeIf(name -> name.startsWith("cistern_pool_host_"));
    assertThat(exported)
        .isEqualTo(documented)
        .containsAll(namesIn(Files.readString(Promtool.ALERTS), "(cistern_\\w+)"));

    List<String> queries = new ArrayList<>(Promtool.dashboardQueries());
    queries.add("ALERTS{alertname='CisternPoolDown', pool='broken', alertstate='firing'}");
    queries.add("ALERTS{alertname='CisternPoolSuspended', pool_instance='2', alertstate='firing'}");
    queries.add("absent(ALERTS{pool='managed', pool_instance=''})");
    Promtool.requireResults(page, queries, folder);
  }

  private static Set<String> namesIn(String text, String pattern) {
    return Pattern.compile(pattern)
        .matcher(text)
        .results()
        .map(found -> found.group(1))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Loads the real agent into the running server, which spares the other tests its start-up. */
  private URI attachExporter() throws Exception {
    String address = Ports.HOST + ":" + Ports.free();
    try (JMXConnector jmx = stage.server.jmx()) {
      Object pid =
          jmx.getMBeanServerConnection()
              .getAttribute(new ObjectName("java.lang:type=Runtime"), "Pid");
      VirtualMachine server = VirtualMachine.attach(pid.toString());
      try {
        server.loadAgent(EXPORTER.toRealPath().toString(), address + ":" + RULES.toRealPath());
      } finally {
        server.detach();
      }
    }
    return URI.create("http://" + address + "/metrics");
  }
}
