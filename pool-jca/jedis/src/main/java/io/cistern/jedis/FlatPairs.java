package io.cistern.jedis;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Builder;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Protocol;

/**
 * Gives RESP3's list of pairs to a reader of RESP2's flat list. The older {@code Jedis} class
 * expects RESP2 whatever its connection speaks, and these are the only replies it cannot read.
 */
final class FlatPairs<T> extends Builder<T> {
  private final Builder<T> reader;

  private FlatPairs(Builder<T> reader) {
    this.reader = reader;
  }

  /** Returns the same command, able to read the pool's reply. */
  @SuppressWarnings("ReferenceEquality") // Jedis's readers are constants.
  static <T> CommandObject<T> adapt(CommandObject<T> command) {
    Builder<T> reader = command.getBuilder();
    boolean flat =
        reader == BuilderFactory.TUPLE_LIST
            || reader == BuilderFactory.STRING_PAIR_LIST
            || reader == BuilderFactory.BINARY_PAIR_LIST;
    return flat ? new CommandObject<>(command.getArguments(), new FlatPairs<>(reader)) : command;
  }

  @Override
  public T build(@Nullable Object reply) {
    if (!(reply instanceof List<?> elements)) {
      return reader.build(reply);
    }
    List<Object> flat = new ArrayList<>();
    for (Object element : elements) {
      for (Object part : element instanceof List<?> pair ? pair : List.of(element)) {
        flat.add(part instanceof Double score ? Protocol.toByteArray(score) : part);
      }
    }
    return reader.build(flat);
  }
}
