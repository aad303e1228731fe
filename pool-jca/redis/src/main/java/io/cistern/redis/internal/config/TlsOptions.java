package io.cistern.redis.internal.config;

import io.lettuce.core.SslOptions;
import java.io.File;
import java.util.Objects;

/** Turns the settings for trust and key stores into Lettuce's TLS options. */
final class TlsOptions {
  private TlsOptions() {}

  static SslOptions.Builder addStores(RedisSettings settings, SslOptions.Builder tls) {
    String trustStore = settings.trustStore();
    if (trustStore != null && trustStore.matches("(?i).*\\.(pem|crt)")) {
      tls.trustManager(new File(trustStore));
    } else if (trustStore != null) {
      tls.truststore(new File(trustStore), settings.trustStorePassword());
    }
    String keyStore = settings.keyStore();
    if (keyStore != null) {
      tls.keystore(
          new File(keyStore), Objects.toString(settings.keyStorePassword(), "").toCharArray());
    }
    return tls;
  }
}
