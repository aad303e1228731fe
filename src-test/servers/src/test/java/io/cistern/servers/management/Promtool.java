package io.cistern.servers.management;

import io.cistern.test.Programs;
import jakarta.json.Json;
import jakarta.json.JsonObject;
import jakarta.json.JsonReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Has Prometheus's own tool evaluate queries and the alert rules, on a real scrape. */
final class Promtool {
  static final Path ALERTS = PrometheusChecks.FOLDER.resolve("cistern-alerts.yaml");

  private Promtool() {}

  /** The dashboard's queries, with its variables set as Grafana sets them at first. */
  static List<String> dashboardQueries() throws IOException {
    Path file = PrometheusChecks.FOLDER.resolve("cistern-dashboard.json");
    List<String> queries = new ArrayList<>();
    try (JsonReader json = Json.createReader(Files.newBufferedReader(file))) {
      for (JsonObject panel :
          json.readObject().getJsonArray("panels").getValuesAs(JsonObject.class)) {
        for (JsonObject target : panel.getJsonArray("targets").getValuesAs(JsonObject.class)) {
          queries.add(
              target
                  .getString("expr")
                  .replace("$__rate_interval", "5m")
                  .replaceAll("\\$(pool|instance)", ".*"));
        }
      }
    }
    return queries;
  }

  /** Throws unless each query has a result, once the page has stayed the same for ten minutes. */
  static void requireResults(String page, List<String> queries, Path folder) throws IOException {
    List<Map<String, String>> series =
        page.lines()
            .filter(line -> line.startsWith("cistern_"))
            .map(line -> line.split(" (?=\\S+$)", 2))
            .map(parts -> Map.of("series", parts[0], "values", parts[1] + "+0x10"))
            .toList();
    List<Map<String, Object>> tests =
        queries.stream()
            .map(
                query ->
                    Map.<String, Object>of(
                        "expr",
                        "count(" + query + ") > bool 0",
                        "eval_time",
                        "10m",
                        "exp_samples",
                        List.of(Map.of("labels", "{}", "value", 1))))
            .toList();
    Map<String, Object> file =
        Map.of(
            "rule_files", List.of(ALERTS.toRealPath().toString()),
            "tests",
                List.of(
                    Map.of("interval", "1m", "input_series", series, "promql_expr_test", tests)));
    // JSON is YAML too.
    Files.writeString(
        folder.resolve("test.yaml"), Json.createObjectBuilder(file).build().toString());
    Programs.run(
        folder, List.of(Programs.find("promtool", "prometheus"), "test", "rules", "test.yaml"));
  }
}
