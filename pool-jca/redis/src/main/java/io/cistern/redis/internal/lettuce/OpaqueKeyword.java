package io.cistern.redis.internal.lettuce;

import io.lettuce.core.protocol.ProtocolKeyword;
import java.util.Locale;

/**
 * The name of a command that Lettuce passes on as it is. Lettuce knows MULTI and EXEC by their
 * {@code toString} in upper case, and would hold back and rearrange a transaction's replies.
 */
public final class OpaqueKeyword implements ProtocolKeyword {
  private final byte[] bytes;
  private final String lowerCase;
  final CommandEffect effect;

  public OpaqueKeyword(byte[] name) {
    bytes = name.clone();
    lowerCase = Arguments.keyword(name).toLowerCase(Locale.ROOT);
    effect = CommandEffect.ofName(name);
  }

  @Override
  public byte[] getBytes() {
    return bytes;
  }

  @Override
  public String toString() {
    return lowerCase;
  }
}
