/** A Redis pool in a server, and the connection factory that applications look up. */
@NullMarked
package io.cistern.adapter.internal.redis;

import org.jspecify.annotations.NullMarked;
