/**
 * The Redis pool and template beside their peers, each on its defaults, against one real server.
 */
@NullMarked
package io.cistern.redis.benchmarks;

import org.jspecify.annotations.NullMarked;
