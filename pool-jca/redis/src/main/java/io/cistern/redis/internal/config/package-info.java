/** What a Redis pool's parts are told: its settings, addresses, keys and context. */
@NullMarked
package io.cistern.redis.internal.config;

import org.jspecify.annotations.NullMarked;
