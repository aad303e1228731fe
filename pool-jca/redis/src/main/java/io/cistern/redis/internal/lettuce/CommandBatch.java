package io.cistern.redis.internal.lettuce;

import io.lettuce.core.AbstractRedisAsyncCommands;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Lettuce's async API, collecting commands instead of sending them. Each command is serialized as
 * it is made, so a bad value fails before anything is sent. A batch is for one thread.
 */
public final class CommandBatch<K, V> extends AbstractRedisAsyncCommands<K, V> {
  private static final int SHORT_COMMANDS = 32;
  private static final int SHORT_BYTES = 16 * 1024;
  private static final ClientOptions OPTIONS = ClientOptions.create();

  /** The API needs a connection only for the charset of scripts. */
  private static final Object NO_CONNECTION =
      Proxy.newProxyInstance(
          StatefulConnection.class.getClassLoader(),
          new Class<?>[] {StatefulConnection.class},
          (proxy, method, arguments) -> {
            if (method.getName().equals("getOptions")) {
              return OPTIONS;
            }
            throw new UnsupportedOperationException("Collected commands have no connection");
          });

  private final List<Entry<?>> entries = new ArrayList<>();
  private final ByteBuf encoded = Unpooled.buffer(512);
  private boolean sealed;
  private boolean plain = true;

  /** The thread that must still have the commands sent, and so must not wait for their replies. */
  private volatile @Nullable Thread sender = Thread.currentThread();

  @SuppressWarnings("unchecked")
  public CommandBatch(RedisCodec<K, V> codec) {
    super((StatefulConnection<K, V>) NO_CONNECTION, codec);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> AsyncCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
    if (sealed) {
      throw new IllegalStateException("Commands can be collected only until the callback returns");
    }
    plain &= CommandEffect.of(command) == CommandEffect.NONE;
    Buffers.growAhead(encoded);
    int start = encoded.writerIndex();
    command.encode(encoded);
    Entry<T> entry =
        new Entry<>(
            (RedisCommand<Object, Object, T>) command, this, start, encoded.writerIndex() - start);
    entries.add(entry);
    return (AsyncCommand<K, V, T>) entry;
  }

  /** Whether no command blocks, or changes its connection. */
  public boolean isPlain() {
    return plain;
  }

  public boolean isShort() {
    return entries.size() <= SHORT_COMMANDS && encoded.writerIndex() <= SHORT_BYTES;
  }

  /** Ends the collecting, for commands that are sent next. */
  public List<Entry<?>> seal() {
    sender = null;
    sealed = true;
    return entries;
  }

  /** Ends the collecting, for commands that are sent after a later {@link #seal}. */
  public List<Entry<?>> holdBack() {
    sealed = true;
    entries.forEach(Entry::slot); // The application may go on to change its keys.
    return entries;
  }

  /** A collected command, which is also its future. */
  public static final class Entry<T> extends AsyncCommand<Object, Object, T> {
    private final CommandBatch<?, ?> batch;
    private final int start;
    private final int length;
    private int slot = -1;

    /** With the output at hand, a long pipeline's replies touch less memory. */
    private CommandOutput<Object, Object, T> output;

    Entry(
        RedisCommand<Object, Object, T> command, CommandBatch<?, ?> batch, int start, int length) {
      super(command);
      this.batch = batch;
      this.start = start;
      this.length = length;
      output = command.getOutput();
    }

    @Override
    public CommandOutput<Object, Object, T> getOutput() {
      return output;
    }

    @Override
    public void setOutput(CommandOutput<Object, Object, T> replacement) {
      super.setOutput(replacement);
      output = replacement;
    }

    @Override
    public void complete() {
      if (output == null || output.hasError()) {
        super.complete();
      } else {
        complete(output.get());
      }
    }

    @Override
    public void encode(ByteBuf target) {
      target.writeBytes(batch.encoded.array(), start, length);
    }

    /** Returns the cluster slot of the command's first key, or 0 if it has no key. */
    public int slot() {
      if (slot < 0) {
        ByteBuffer key = getArgs() == null ? null : getArgs().getFirstEncodedKey();
        slot = key == null ? 0 : SlotHash.getSlot(key);
      }
      return slot;
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
      requireSent();
      return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit)
        throws InterruptedException, ExecutionException, TimeoutException {
      requireSent();
      return super.get(timeout, unit);
    }

    @Override
    public T join() {
      requireSent();
      return super.join();
    }

    private void requireSent() {
      if (batch.sender == Thread.currentThread()) {
        throw new IllegalStateException(
            "A collected command is not sent until its callback returns or its JTA transaction commits");
      }
    }
  }
}
