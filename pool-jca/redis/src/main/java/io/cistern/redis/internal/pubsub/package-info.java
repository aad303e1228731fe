/** Keeps the template's subscriptions alive, and delivers their messages to the listeners. */
@NullMarked
package io.cistern.redis.internal.pubsub;

import org.jspecify.annotations.NullMarked;
