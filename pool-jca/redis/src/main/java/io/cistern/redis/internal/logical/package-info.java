/**
 * Connections for other Redis libraries, which hold a pooled connection only while a command needs
 * one. Cistern's Spring Data Redis and Jedis modules are built on them.
 */
@NullMarked
package io.cistern.redis.internal.logical;

import org.jspecify.annotations.NullMarked;
