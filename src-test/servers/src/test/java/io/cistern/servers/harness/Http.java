package io.cistern.servers.harness;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** Requests that must succeed. */
public final class Http {
  /**
   * The client follows no redirect. Before the fix of JDK-8304701, the timeout of a redirected
   * request later closes a connection that another request is using, and that request is sent
   * again.
   */
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private Http() {}

  public static String get(URI uri) throws IOException, InterruptedException {
    return send(HttpRequest.newBuilder(uri));
  }

  public static String send(HttpRequest.Builder request) throws IOException, InterruptedException {
    return expect(200, request).body();
  }

  /** Sends a request that the server must redirect, and returns the new address. */
  public static URI redirect(HttpRequest.Builder request) throws IOException, InterruptedException {
    HttpResponse<String> response = expect(302, request);
    return response.uri().resolve(response.headers().firstValue("Location").orElseThrow());
  }

  private static HttpResponse<String> expect(int status, HttpRequest.Builder request)
      throws IOException, InterruptedException {
    HttpResponse<String> response =
        CLIENT.send(
            request.timeout(AppServer.PATIENCE).build(), HttpResponse.BodyHandlers.ofString());
    if (response.statusCode() != status) {
      throw new IllegalStateException(response + "\n" + response.body());
    }
    return response;
  }
}
