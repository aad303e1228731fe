/** Keeps {@code sharedMaxTotal}: one cap over the pools of many JVMs, counted in the database. */
@NullMarked
package io.cistern.jdbc.internal.budget;

import org.jspecify.annotations.NullMarked;
