/**
 * Tells from SQL text, and from the database's stored code, what a statement may do to a session.
 */
@NullMarked
package io.cistern.jdbc.internal.sql;

import org.jspecify.annotations.NullMarked;
