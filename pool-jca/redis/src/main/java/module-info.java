/** The Redis pool and its template. */
// The API returns Lettuce's types, and the modules that an export names are built after this one.
@SuppressWarnings({"requires-transitive-automatic", "module"})
module io.cistern.redis {
  requires transitive io.cistern.core;
  requires transitive lettuce.core;
  requires io.netty.buffer;
  requires io.netty.common;
  requires io.netty.handler;
  requires io.netty.transport;
  requires reactor.core;
  requires org.reactivestreams;

  // Lettuce needs these modules, and as an automatic module cannot require them itself.
  requires io.netty.resolver.dns;
  requires jdk.net;

  // These modules are needed only to compile, or only for JSON or JNDI.
  requires static io.cistern.codegen;
  requires static transitive java.naming;
  requires static jakarta.json.bind;
  requires static org.jspecify;

  exports io.cistern.redis;
  exports io.cistern.redis.internal.logical to
      io.cistern.jedis,
      io.cistern.spring.redis;

  // The core calls the default methods of the settings interface.
  opens io.cistern.redis.internal.config to
      io.cistern.core;

  // Libraries call a connection's methods by reflection on its class.
  opens io.cistern.redis.internal.handle;

  // Lettuce's synchronous API calls Cistern's subclasses of the asynchronous API by reflection.
  opens io.cistern.redis.internal.lettuce to
      lettuce.core;
}
