package io.cistern.servers.management;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.json.Json;
import jakarta.json.JsonObject;
import jakarta.json.JsonReader;
import java.io.StringReader;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Makes HTTP requests to the suite's server. Parameters are given as name, value, name, value. */
final class Client {
  static final String API = "/cistern-admin/api/";

  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final Map<String, String> headers;

  private Client(Map<String, String> headers) {
    this.headers = headers;
  }

  static Client anonymous() {
    return new Client(Map.of());
  }

  static Client login(String user, String password) {
    String token = Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    return anonymous().with("Authorization", "Basic " + token);
  }

  /** Calls as the console's page does. */
  static Client console(String user) {
    return login(user, Users.PASSWORD).with("X-Cistern-Console", "1");
  }

  Client with(String header, String value) {
    Map<String, String> more = new HashMap<>(headers);
    more.put(header, value);
    return new Client(more);
  }

  HttpResponse<String> get(String path, String... parameters) throws Exception {
    return send(HttpRequest.newBuilder(ConsoleSetUp.address(path + "?" + form(parameters))));
  }

  HttpResponse<String> post(String path, String... parameters) throws Exception {
    return send(posting(path, parameters));
  }

  /** Posts without this client's headers, and without a time limit. */
  static CompletableFuture<HttpResponse<String>> postLater(String path, String... parameters) {
    return HTTP.sendAsync(posting(path, parameters).build(), HttpResponse.BodyHandlers.ofString());
  }

  int statusOf(URI address) throws Exception {
    return send(HttpRequest.newBuilder(address)).statusCode();
  }

  private static HttpRequest.Builder posting(String path, String... parameters) {
    return HttpRequest.newBuilder(ConsoleSetUp.address(path))
        .header("Content-Type", "application/x-www-form-urlencoded")
        .POST(HttpRequest.BodyPublishers.ofString(form(parameters)));
  }

  /** Reads a list from the console's API. */
  List<JsonObject> read(String what, String... parameters) throws Exception {
    String body = accepted(get(API + what, parameters));
    try (JsonReader json = Json.createReader(new StringReader(body))) {
      return json.readArray().getValuesAs(JsonObject.class);
    }
  }

  /** Runs an operation of the console's API, and returns what it did. */
  String operate(String operation, String... parameters) throws Exception {
    String body = accepted(post(API + operation, parameters));
    try (JsonReader json = Json.createReader(new StringReader(body))) {
      return json.readObject().getString("done");
    }
  }

  static String accepted(HttpResponse<String> response) {
    assertThat(response.statusCode()).as("%s%n%s", response, response.body()).isEqualTo(200);
    return response.body();
  }

  private HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    headers.forEach(request::header);
    return HTTP.send(request.timeout(Stage.PATIENCE).build(), HttpResponse.BodyHandlers.ofString());
  }

  private static String form(String... parameters) {
    return IntStream.range(0, parameters.length / 2)
        .mapToObj(i -> parameters[2 * i] + "=" + URLEncoder.encode(parameters[2 * i + 1], UTF_8))
        .collect(Collectors.joining("&"));
  }
}
