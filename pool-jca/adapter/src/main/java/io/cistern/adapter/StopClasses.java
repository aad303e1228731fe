package io.cistern.adapter;

import java.util.ArrayList;
import java.util.List;

/**
 * The classes that are first needed when the adapter stops. Liberty may have deleted an EAR's files
 * by then, and GlassFish closed the class loader, and a stop that fails on a missing class leaves
 * connections, threads and MBeans behind. {@code ClosedLoaderTest} names any that is missing.
 */
final class StopClasses {
  private static final List<String> NAMES =
      List.of(
          "io.cistern.adapter.GlassFishCache",
          "io.cistern.adapter.Passivated",
          "io.cistern.internal.engine.BorrowException",
          "io.cistern.internal.engine.BorrowException$Kind",
          "io.cistern.internal.engine.Chores$Close",
          "io.cistern.internal.engine.Cleared",
          "io.cistern.internal.stats.CloseReason",
          "io.cistern.internal.text.Texts",
          "io.cistern.jdbc.internal.session.SessionState$Bounded",
          "io.cistern.redis.internal.Subscriber",
          "io.lettuce.core.event.connection.ConnectionDeactivatedEvent",
          "io.lettuce.core.event.connection.DisconnectedEvent",
          "io.lettuce.core.protocol.DefaultEndpoint$Lazy",
          "io.lettuce.core.pubsub.RedisPubSubAdapter",
          "io.lettuce.core.resource.PromiseAdapter",
          "io.lettuce.core.event.connection.JfrConnectionDeactivatedEvent",
          "io.lettuce.core.event.connection.JfrDisconnectedEvent",
          "io.netty.util.internal.logging.FormattingTuple",
          "io.netty.util.internal.logging.InternalLogLevel",
          "io.netty.util.internal.logging.MessageFormatter",
          "io.netty.buffer.FreeChunkEvent",
          "io.netty.buffer.PoolArena$1",
          "io.netty.util.concurrent.ConcurrentSkipListIntObjMultimap$EntryIterator",
          "io.netty.channel.AbstractChannel$AbstractUnsafe$6",
          "io.netty.channel.group.ChannelMatchers",
          "io.netty.channel.group.ChannelMatchers$1",
          "io.netty.channel.group.ChannelMatchers$ClassMatcher",
          "io.netty.channel.group.ChannelMatchers$InvertMatcher",
          "io.netty.channel.group.DefaultChannelGroupFuture",
          "io.netty.channel.group.DefaultChannelGroupFuture$1",
          "io.netty.util.concurrent.DefaultPromise$1",
          "io.netty.util.concurrent.GlobalEventExecutor$2",
          "io.netty.util.concurrent.GlobalEventExecutor$3",
          "io.netty.util.concurrent.ImmediateEventExecutor",
          "io.netty.util.concurrent.ImmediateEventExecutor$1",
          "io.netty.util.concurrent.ImmediateEventExecutor$2",
          "io.netty.util.concurrent.PromiseCombiner",
          "io.netty.util.concurrent.PromiseCombiner$1");

  private StopClasses() {}

  /** Loads them without initializing any, and returns the names of those that are not there. */
  static List<String> load() {
    List<String> missing = new ArrayList<>();
    for (String name : NAMES) {
      try {
        Class.forName(name, false, StopClasses.class.getClassLoader());
      } catch (ClassNotFoundException | LinkageError e) {
        // A server that loads parent first may supply another Netty.
        missing.add(name);
      }
    }
    return missing;
  }
}
