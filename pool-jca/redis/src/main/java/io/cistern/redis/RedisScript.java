package io.cistern.redis;

import io.lettuce.core.codec.Base16;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;

/**
 * A Lua script and the type of its result. It is sent by digest, and in full only where the server
 * lacks it. Keep it in a constant.
 */
public final class RedisScript<T> {
  private static final Set<Class<?>> TYPES =
      Set.of(Long.class, Boolean.class, String.class, byte[].class, List.class, Void.class);

  private final String source;
  private final String sha1;
  private final Class<T> resultType;

  private RedisScript(String source, Class<T> resultType) {
    this.source = source;
    this.sha1 = Base16.digest(source.getBytes(StandardCharsets.UTF_8));
    this.resultType = resultType;
  }

  /**
   * Makes a script.
   *
   * @param resultType {@code Long}, {@code Boolean}, {@code String}, {@code byte[]}, {@code Void},
   *     or {@code List}, whose elements are numbers, strings, nulls and lists
   */
  public static <T> RedisScript<T> of(String source, Class<T> resultType) {
    if (!TYPES.contains(resultType)) {
      throw new IllegalArgumentException(
          "A script returns Long, Boolean, String, byte[], List or Void, not " + resultType);
    }
    return new RedisScript<>(source, resultType);
  }

  public String getScriptAsString() {
    return source;
  }

  public String getSha1() {
    return sha1;
  }

  public Class<T> getResultType() {
    return resultType;
  }
}
