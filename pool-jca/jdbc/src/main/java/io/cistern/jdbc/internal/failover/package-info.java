/** Decides which server each connection goes to, and gives up the connections of a lost server. */
@NullMarked
package io.cistern.jdbc.internal.failover;

import org.jspecify.annotations.NullMarked;
