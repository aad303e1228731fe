/** Tells from SQL text what it may do to a session. */
@NullMarked
package io.cistern.jdbc.internal.sql;

import org.jspecify.annotations.NullMarked;
