package io.cistern.servers;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import io.cistern.servers.harness.Http;
import java.net.URI;
import java.net.http.HttpRequest;
import org.junit.jupiter.api.Test;

/** The example application, as it is built, on the pools of the set-up file. */
class ExampleTest {
  @Test
  void aMessageIsStoredShownAsTextAndCached() throws Exception {
    AppServer server = AppServer.current();
    server.deploy(Archives.built("cistern-example.war"));
    try {
      URI page = server.http("/cistern-example/");
      assertThat(Http.get(page)).doesNotContain("Hello");
      URI shown =
          Http.redirect(
              HttpRequest.newBuilder(page)
                  .header("Content-Type", "application/x-www-form-urlencoded")
                  .POST(HttpRequest.BodyPublishers.ofString("message=Hello+%3Cb%3E")));

      assertThat(Http.get(shown)).contains("Hello &lt;b>");
      Pools.soon()
          .until(
              () ->
                  Http.get(page).contains("Hello")
                      && Backends.redis().cli("get", "guestbook:latest").equals("Hello <b>"));
    } finally {
      server.undeploy("cistern-example.war");
    }
  }
}
