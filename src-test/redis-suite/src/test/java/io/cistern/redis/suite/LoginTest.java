package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.Credentials;
import io.cistern.CredentialsProvider;
import io.cistern.redis.CisternRedis;
import io.cistern.test.Ports;
import io.cistern.test.Programs;
import io.cistern.test.Redis;
import io.lettuce.core.RedisConnectionException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LoginTest extends OneServer {
  @TempDir Path folder;

  public static final class Vault implements CredentialsProvider {
    static volatile Credentials current;

    @Override
    public Credentials credentials(String key) {
      return current;
    }
  }

  private static String whoAmI(CisternRedis pool) {
    return pool.template().execute(redis -> redis.aclWhoami());
  }

  @Test
  void theLoginComesFromTheUrlOrTheSettings() {
    addUser("ann", ">p@ss/wörd");
    String address = Ports.HOST + ":" + server.port();
    assertThat(whoAmI(poolAt("redis://ann:p%40ss%2Fw%C3%B6rd@" + address))).isEqualTo("ann");
    assertThat(whoAmI(poolAt("redis://ann:old@" + address, "password=p@ss/wörd"))).isEqualTo("ann");
    assertThat(whoAmI(pool("username=ann", "password=p@ss/wörd"))).isEqualTo("ann");
  }

  /** Netty resolves the names under localhost by itself, to the loopback address. */
  @Test
  void aHostMayHaveAnUnderscoreAndAPasswordABareAtSign() {
    addUser("ann", ">p@ss");
    for (String host : List.of("redis_cache.localhost", Ports.HOST)) {
      assertThat(whoAmI(poolAt("redis://ann:p@ss@" + host + ":" + server.port()))).isEqualTo("ann");
    }
  }

  @Test
  void aUserWhoMayOnlyReadAndWriteIsServed() {
    addUser("narrow", ">secret-1", "-@all", "+get", "+set");
    CisternRedis pool =
        pool("username=narrow", "password=secret-1", "testOnBorrow=true", "maxTotalPerKey=1");
    for (int i = 0; i < 3; i++) {
      pool.template().execute(redis -> redis.set("k", "v"));
    }
    assertThat(bean(pool).getCreatedCount()).isEqualTo(1);
    assertThat(pool.template().opsForValue().get("k")).isEqualTo("v");
  }

  @Test
  void aWrongPasswordOrDatabaseIsRefusedAtOnceAndNoSecretShows() throws Exception {
    addUser("ann", ">right-secret");
    CisternRedis pool =
        poolAt(
            "redis://ann:wrong-secret@127.0.0.1:" + server.port(),
            "maxWaitMillis=600000",
            "sentinelPassword=other-secret");
    Throwable failure = Assertions.catchThrowable(pool::getConnection);
    StringWriter shown = new StringWriter();
    failure.printStackTrace(new PrintWriter(shown));
    assertThat(shown.toString()).contains("WRONGPASS");
    assertThat(shown + "" + logged + pool + pool.getRedisClient() + bean(pool).getSettings())
        .doesNotContain("-secret");
    assertThatThrownBy(poolAt(server.url() + "/99", "maxWaitMillis=600000")::getConnection)
        .hasStackTraceContaining("DB index");
  }

  @Test
  void aRotatedPasswordFileNeedsNoRestartAndFailsNoRequest() throws IOException {
    addUser("ann", ">first-secret");
    Path file = Files.writeString(folder.resolve("password"), "first-secret\n");
    CisternRedis pool = pool("username=ann", "passwordFile=" + file);
    assertThat(pool.template().opsForValue().increment("n")).isEqualTo(1);
    addUser("ann", ">second-secret");
    Files.writeString(file, "second-secret\n");
    assertThat(pool.template().opsForValue().increment("n")).isEqualTo(2);
    bean(pool).clear();
    assertThat(pool.template().opsForValue().increment("n")).isEqualTo(3);
    assertThat(whoAmI(pool)).isEqualTo("ann");
    assertThat(pool.getRedisClient().connect().sync().aclWhoami()).isEqualTo("ann");
  }

  @Test
  void aProviderIsAskedAtEachConnect() {
    addUser("ann", ">ann-secret");
    addUser("bob", ">bob-secret");
    Vault.current = new Credentials("ann", "ann-secret");
    CisternRedis pool = pool("credentialsProvider=" + Vault.class.getName());
    assertThat(whoAmI(pool)).isEqualTo("ann");
    Vault.current = new Credentials("bob", "bob-secret");
    bean(pool).clear();
    assertThat(whoAmI(pool)).isEqualTo("bob");
  }

  private void openssl(String arguments) {
    List<String> command = new ArrayList<>(List.of(Programs.find("openssl", "openssl")));
    command.addAll(List.of(arguments.split(" ", -1)));
    Programs.run(folder, command);
  }

  @Test
  void tlsChecksTheServerAndShowsTheClientsCertificate() {
    openssl(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1");
    openssl(
        "pkcs12 -export -inkey key.pem -in cert.pem -out client.p12 -passout pass:store-secret");
    int port = Ports.free();
    Path certificate = folder.resolve("cert.pem");
    closing(
        Redis.start(
            """
            tls-port %d
            tls-cert-file %2$s
            tls-ca-cert-file %2$s
            tls-key-file %3$s
            user default off
            user ann on >ann-secret ~* &* +@all
            """
                .formatted(port, certificate, folder.resolve("key.pem")),
            List.of()));
    String url = "rediss://ann:ann-secret@127.0.0.1:" + port;
    String[] trusting = {
      "trustStore=" + certificate,
      "keyStore=" + folder.resolve("client.p12"),
      "keyStorePassword=store-secret",
      "maxWaitMillis=600000"
    };
    CisternRedis pool = poolAt(url, trusting);
    assertThat(whoAmI(pool)).isEqualTo("ann");
    assertThat(pool.template().opsForValue().increment("n")).isEqualTo(1);
    String large = "0123456789".repeat(200_000);
    pool.template().opsForValue().set("large", large);
    assertThat(large.equals(pool.template().opsForValue().get("large"))).isTrue();

    assertThatThrownBy(poolAt(url, "maxWaitMillis=600000")::getConnection)
        .isInstanceOf(RedisConnectionException.class)
        .hasStackTraceContaining("certification path");
    assertThatThrownBy(poolAt(url.replace("127.0.0.1", "localhost"), trusting)::getConnection)
        .hasStackTraceContaining("localhost");
    assertThatThrownBy(() -> poolAt(url, "trustStore=" + folder.resolve("absent")))
        .hasMessageContaining("trustStore");
  }
}
