package io.cistern.redis.internal.lettuce;

import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.util.function.Supplier;

/** Reads and sets a URI's login, through the methods that every supported Lettuce has. */
@SuppressWarnings("deprecation") // Their successors are missing from Lettuce 7.5.
public final class Logins {
  private Logins() {}

  /** Returns the login that a parsed URL holds. */
  public static RedisCredentials of(RedisURI uri) {
    return uri.getCredentialsProvider().resolveCredentials().toFuture().join();
  }

  /** Has each connect to the URI ask the supplier. */
  public static void set(RedisURI uri, Supplier<RedisCredentials> login) {
    uri.setCredentialsProvider(RedisCredentialsProvider.from(login));
  }
}
