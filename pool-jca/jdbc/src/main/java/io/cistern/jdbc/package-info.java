/** Pooled JDBC data sources. */
@NullMarked
package io.cistern.jdbc;

import org.jspecify.annotations.NullMarked;
