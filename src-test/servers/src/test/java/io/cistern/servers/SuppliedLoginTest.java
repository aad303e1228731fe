package io.cistern.servers;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.servers.app.Cache;
import io.cistern.servers.app.Jdbc;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.jboss.shrinkwrap.api.asset.StringAsset;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pools whose user name and password come from the server's own configuration. */
class SuppliedLoginTest {
  private static final String PASSWORD = "supplied-Secret";

  private final AppServer server = AppServer.current();

  @AfterEach
  void undeploy() throws Exception {
    server.undeploy("supplied.war");
  }

  @Test
  void jdbcConnectsAsTheSuppliedUser() throws Exception {
    Backends.createDatabase("supplied", "create user clerk password '" + PASSWORD + "'");
    server.bindJdbc("supplied", Backends.postgres("supplied"), "clerk", PASSWORD);
    deploy("jdbc/supplied", DataSource.class, "clerk");

    for (String action : List.of("runOnKept", "runOnKept", "run", "runInTransaction")) {
      assertThat(
              Applications.call(
                  "supplied",
                  Jdbc.class,
                  action,
                  "java:comp/env/jdbc/supplied",
                  "select current_user"))
          .isEqualTo("clerk");
    }
  }

  @Test
  void redisConnectsAsTheSuppliedUserThoughThePoolHasALoginOfItsOwn(@TempDir Path folder)
      throws Exception {
    Backends.redis().cli("acl", "setuser", "owner", "on", ">own-Secret", "+@all");
    Backends.redis().cli("acl", "setuser", "cashier", "on", ">" + PASSWORD, "+@all");
    Map<String, String> settings =
        Map.of(
            "url", Backends.redis().url(),
            "usernameFile", Files.writeString(folder.resolve("user"), "owner").toString(),
            "passwordFile", Files.writeString(folder.resolve("password"), "own-Secret").toString());
    server.bindRedis("till", settings, "cashier", PASSWORD);
    deploy("redis/till", RedisConnectionFactory.class, "cashier");

    for (int call = 0; call < 3; call++) {
      assertThat(Applications.call("supplied", Cache.class, "whoAmI", "java:comp/env/redis/till"))
          .isEqualTo("cashier");
    }
    try (Pools pools = new Pools()) {
      assertThat(pools.pool("till/cashier").getCreatedCount()).isPositive();
      assertThat(pools.pool("till/cashier").getSettingsAsText()).doesNotContain(PASSWORD);
      assertThat(pools.named("till/cashier"))
          .noneMatch(name -> name.getKeyProperty("instance") != null);
    }
  }

  /** Deploys an application that leaves the login to the server. */
  private void deploy(String jndiName, Class<?> type, String user) throws Exception {
    String reference =
        "<resource-ref><res-ref-name>" + jndiName + "</res-ref-name>%s</resource-ref>";
    String portable =
        "<res-type>%s</res-type><res-auth>Container</res-auth>".formatted(type.getName());
    String wildFly = "<jndi-name>java:/%s</jndi-name>".formatted(jndiName);
    String glassFish =
        "<jndi-name>%s</jndi-name><default-resource-principal><name>%s</name><password>%s</password></default-resource-principal>"
            .formatted(jndiName, user, PASSWORD);
    WebArchive war =
        Deployments.describe(Applications.bare("supplied"), reference.formatted(portable))
            .addAsWebInfResource(
                new StringAsset("<jboss-web>" + reference.formatted(wildFly) + "</jboss-web>"),
                "jboss-web.xml")
            .addAsWebInfResource(
                new StringAsset(
                    "<glassfish-web-app>"
                        + reference.formatted(glassFish)
                        + "</glassfish-web-app>"),
                "glassfish-web.xml");
    server.deploy(Archives.export(type == DataSource.class ? war : Applications.dependOnRar(war)));
  }
}
