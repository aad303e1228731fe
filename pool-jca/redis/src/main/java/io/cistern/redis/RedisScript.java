package io.cistern.redis;

import io.lettuce.core.codec.Base16;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;

/**
 * A Lua script and the type of its result. The script is sent by its digest, and in full only where
 * the server lacks it. Immutable, so keep it in a constant.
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
   * Makes a script. Redis checks the source only when the script is first run.
   *
   * @param resultType {@code Long}, {@code Boolean}, {@code String}, {@code byte[]}, {@code Void},
   *     or {@code List}, whose elements are numbers, strings, nulls and lists
   * @throws IllegalArgumentException for any other type
   */
  public static <T> RedisScript<T> of(String source, Class<T> resultType) {
    if (!TYPES.contains(resultType)) {
      throw new IllegalArgumentException(
          "A script returns Long, Boolean, String, byte[], List or Void, not " + resultType);
    }
    return new RedisScript<>(source, resultType);
  }

  /** Returns the script's source. */
  public String getScriptAsString() {
    return source;
  }

  /** Returns the digest by which Redis knows the script, in hexadecimal. */
  public String getSha1() {
    return sha1;
  }

  /** Returns the type that the script was made with. */
  public Class<T> getResultType() {
    return resultType;
  }
}
