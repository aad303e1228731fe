/** Handles that can change their physical connection, for JTA and for multiplexing. */
@NullMarked
package io.cistern.jdbc.internal.logical;

import org.jspecify.annotations.NullMarked;
