package io.cistern.redis.internal.config;

import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.settings.Setting;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The settings of a Redis pool. */
public interface RedisSettings extends PoolSettings {
  @Setting(
      fallback = "60000",
      min = 1,
      doc = "The longest wait for a command's reply. A `timeout` in the URL wins.")
  long commandTimeoutMillis();

  @Setting(
      fallback = "10000",
      min = 1,
      doc =
          "A connection that the template shares is replaced when it has owed a reply and sent none for this long.")
  long silenceTimeoutMillis();

  @Setting(
      fallback = "10000",
      min = 1,
      doc = "The most unanswered commands on the shared connection. A further one is refused.")
  int maxQueuedCommands();

  @Setting(
      fallback = "false",
      doc = "Holds the template's writes back until the JTA transaction has committed.")
  boolean jta();

  @Setting(doc = "The user to log in to the Sentinels as.")
  @Nullable String sentinelUsername();

  @Setting(secret = true, doc = "The Sentinels' password.")
  @Nullable String sentinelPassword();

  @Setting(
      doc =
          "The certificates to trust for TLS, in place of the JVM's: a `.pem` or `.crt` file, or a PKCS12 or JKS store.")
  @Nullable String trustStore();

  @Setting(secret = true, doc = "The password of `trustStore`.")
  @Nullable String trustStorePassword();

  @Setting(doc = "A PKCS12 or JKS store with the client's certificate and key, for mutual TLS.")
  @Nullable String keyStore();

  @Setting(secret = true, doc = "The password of `keyStore`.")
  @Nullable String keyStorePassword();

  @Override
  default void check() {
    PoolSettings.super.check();
    String url = url();
    if (url != null) {
      RedisUrls.parse(url.replace(KEY_PLACEHOLDER, "0"));
    }
    requireReadable("trustStore", trustStore());
    requireReadable("keyStore", keyStore());
  }

  private static void requireReadable(String setting, @Nullable String file) {
    if (file != null && !Files.isReadable(Path.of(file))) {
      throw new IllegalArgumentException(setting + " names a file that cannot be read: " + file);
    }
  }
}
